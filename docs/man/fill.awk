# fill.awk - makes a man page from its outline, with roff.awk. docs/manual.am sets the variables.
#
# An outline has man's requests, and text as prose() takes it. @docdir@ and @sysconfdir@ are those folders. These lines
# are filled in, most from the rows that `command` prints (see common/base/help.h):
#   @synopsis, @options, @notes   what --help says
#   @variables [PREFIX]           the variables that stand for options
#   @words SET, @columns SET      a set of words, in a paragraph or a row each
#   @commands                     muster's own subcommands, and then those that have pages
#   @keys                         the configuration keys
#   @docs PAGE...                 where those pages of docs/ are installed
#   @include FILE                 another outline in this one's folder

function fail(message) {
    print page ": " message >"/dev/stderr"
    exit 1
}

function read_output(shell_line, lines,    count, line) {
    for (count = 0; (shell_line | getline line) > 0;)
        lines[++count] = line
    if (close(shell_line) || !count)
        fail("`" shell_line "` has failed")
    return count
}

function load_rows(program) { row_count = read_output("MUSTER_HELP_FORMAT=rows " program " --help", rows) }

# Splits row i into `row`, and says whether it is of that kind.
function is_row(i, kind) { return split(rows[i], row, "\t") && row[1] == kind }

function synopsis() {
    is_row(1, "program")
    return bold(row[2]) " [" italic("OPTION") "...]" (row[3] == "" ? "" : " " literal(row[3]))
}

function option_tag(name, letter, argument,    tag) {
    tag = (letter == "" ? "" : bold("-" letter) ", ") bold("--" name)
    if (argument ~ /^\[=/)
        return tag "[=" italic(substr(argument, 3, length(argument) - 3)) "]"
    return tag (argument == "" ? "" : "=" italic(argument))
}

# Those under one heading, or under any for "*". An option's other names follow it, and share its item.
function put_options(kind, heading,    i, tag, help) {
    for (i = 1; i <= row_count; i++) {
        if (!is_row(i, kind) || (heading != "*" && row[6] != heading))
            continue
        tag = option_tag(row[2], row[3], row[4])
        help = row[8]
        for (; is_row(i + 1, kind) && row[2] != row[7]; i++)
            tag = tag ", " option_tag(row[2], row[3], "")
        put_item(tag, prose(help))
    }
}

function put_unheeded(kind, heading, remark,    i) {
    for (i = 1; i <= row_count && !is_row(i, kind); i++)
        ;
    if (i > row_count)
        return
    print ".SS " heading "\n" remark
    put_options(kind, "*")
}

function put_all_options(    i, seen, headings, count) {
    put_options("option", "")
    for (i = 1; i <= row_count; i++)
        if (is_row(i, "option") && row[6] != "" && !seen[row[6]]++)
            headings[++count] = row[6]
    for (i = 1; i <= count; i++) {
        print ".SS " literal(headings[i])
        put_options("option", headings[i])
    }
    put_unheeded("idle", "Without effect", "These are accepted with a warning, for the reason given.")
    put_unheeded("refused", "Not supported", "These are refused, since ignoring them would change the result.")
}

# An indented line is a form or an example.
function put_notes(    i, is_open, is_indented) {
    for (i = 1; i <= row_count; i++) {
        if (!is_row(i, "note"))
            continue
        is_indented = row[2] ~ /^ /
        if (is_indented || !is_open)
            print is_indented ? ".IP" : ".PP"
        is_open = !is_indented
        sub(/^ +/, "", row[2])
        put(is_indented ? literal(row[2]) : prose(row[2]))
    }
}

function put_pairs(left, right, count,    i, width) {
    if (!count)
        fail("line " FNR " finds nothing to list")
    for (i = 1; i <= count; i++)
        width = length(left[i]) > width ? length(left[i]) : width
    print ".nf"
    for (i = 1; i <= count; i++)
        put_line(bold(left[i]) sprintf("%" (width + 2 - length(left[i])) "s", "") literal(right[i]))
    print ".fi"
}

function put_variables(prefix,    i, name, option, options, names, count, j, meanings) {
    for (i = 1; i <= row_count; i++) {
        if (is_row(i, "variable")) {
            name = row[2]
            option = row[3]
        } else if (prefix != "" && row[1] ~ /^(option|idle|refused)$/ && row[5] != "") {
            name = prefix "_" row[5]
            option = row[7]
        } else {
            continue
        }
        if (name in options)
            continue
        options[name] = "--" option
        for (j = ++count; j > 1 && names[j - 1] > name; j--)
            names[j] = names[j - 1]
        names[j] = name
    }
    for (i = 1; i <= count; i++)
        meanings[i] = options[names[i]]
    put_pairs(names, meanings, count)
}

function put_columns(set,    i, names, headings, count) {
    for (i = 1; i <= row_count; i++) {
        if (is_row(i, "word") && row[2] == set) {
            names[++count] = (row[4] == "" ? "    " : "%" row[4] "  ") row[3]
            headings[count] = row[5]
        }
    }
    put_pairs(names, headings, count)
}

function put_words(set,    i, seen, list) {
    for (i = 1; i <= row_count; i++)
        if (is_row(i, "word") && row[2] == set && !seen[row[3]]++)
            list = joined(list, ",\n", bold(row[3]))
    if (list == "")
        fail("`" command "` has no set " set)
    put(list ".")
}

function put_commands(    lines, count, i, name, others) {
    count = read_output(command " --help", lines)
    for (i = 1; i <= count; i++) {
        if (!match(lines[i], /^  [a-z-]+ +/))
            continue
        name = substr(lines[i], 1, RLENGTH)
        gsub(/ /, "", name)
        if (index(" " own_pages " ", " " name " ")) {
            sub(/^ +[^ ]+ +/, "", lines[i])
            others = others "\n.TP\n" prose(name "(1)") "\n" prose(lines[i])
            continue
        }
        load_rows(command " " name)
        print ".SS muster " literal(name)
        put(synopsis())
        print ".PP"
        put(prose(row[4]))
        put_notes()
        put_options("option", "")
    }
    print ".SS Slurm\\(aqs commands\nThese also work by their own names, and each has a page." others
}

function key_traits(names,    traits) {
    if (index(names, "†"))
        traits = traits "\nA change takes a restart of the controller."
    if (index(names, "‡"))
        traits = traits "\nA change takes a restart of the agents."
    if (index(names, "✎"))
        traits = traits "\n" prose("`scontrol update` can set it.")
    return traits
}

function put_key(names, values, fallback, meaning,    traits) {
    traits = key_traits(names)
    sub(/[^`]*$/, "", names)
    put_item(prose(names) "=" italic(replace(values, ", ", "|")),
             prose(meaning) "." (fallback == "" ? "" : "\nThe default is " bold(fallback) ".") traits)
}

# From the Markdown of --keys. A table of four columns has keys, and one of two has those that are not honoured.
function put_keys(    lines, count, i, cells, cell_count, has_begun) {
    count = read_output(command " --keys", lines)
    for (i = 1; i <= count; i++) {
        cell_count = split(lines[i], cells, / ?\| ?/) - 2
        if (lines[i] ~ /^## /) {
            has_begun = 1
            print ".SS " literal(substr(lines[i], 4))
        } else if (lines[i] ~ /^\| `/ && cell_count == 4) {
            put_key(cells[2], cells[3], cells[4], cells[5])
        } else if (lines[i] ~ /^\| `/ && cell_count == 2) {
            put_item(prose(cells[2]), "Not honoured, with a warning: " prose(cells[3]) ".")
        } else if (lines[i] ~ /^\| `/) {
            fail("cannot read the key in " lines[i])
        } else if (has_begun && lines[i] ~ /^[A-Za-z]/) {
            if (lines[i - 1] == "")
                print ".PP"
            put(prose(lines[i]))
        }
    }
}

function put_docs(pages, count,    i) {
    print ".PP\nIn " italic(docdir) ":"
    for (i = 2; i <= count; i++)
        put(italic(pages[i] ".md") (i < count ? "," : "."))
}

function put_file(name,    path, line, status) {
    path = FILENAME
    sub(/[^\/]*$/, name, path)
    while ((status = (getline line <path)) > 0)
        fill(line)
    if (status < 0)
        fail("cannot read " path)
}

function fill(line,    word, count) {
    line = replace(replace(line, "@docdir@", docdir), "@sysconfdir@", sysconfdir)
    count = split(line, word, " ")
    if (word[1] ~ /^@(synopsis|options|notes|variables|words|columns)$/ && !row_count)
        load_rows(command)
    if (line ~ /^\.E[XE]$/)
        in_example = line == ".EX"

    if (word[1] == "@synopsis") put(synopsis())
    else if (word[1] == "@options") put_all_options()
    else if (word[1] == "@notes") put_notes()
    else if (word[1] == "@variables") put_variables(word[2])
    else if (word[1] == "@words") put_words(word[2])
    else if (word[1] == "@columns") put_columns(word[2])
    else if (word[1] == "@commands") put_commands()
    else if (word[1] == "@keys") put_keys()
    else if (word[1] == "@docs") put_docs(word, count)
    else if (word[1] == "@include") put_file(word[2])
    else if (line ~ /^@/) fail("line " FNR " has the unknown " word[1])
    else if (line ~ /^\.[A-Z]/) print literal(line)
    else if (in_example) put_line(literal(line))
    else if (last_line == ".TP") put_line(prose(line))
    else put(prose(line))
    last_line = line
}

# Names and paths are neither hyphenated nor spread.
FNR == 1 {
    print ".\\\" Made from docs/man/" page ".in and the program's tables."
    print ".TH " toupper(substr(page, 1, length(page) - 2)) " " substr(page, length(page)) " " date \
          " \"Muster " version "\" \"Muster Manual\"\n.nr HY 0\n.nh\n.ds AD l\n.ad l"
}

{ fill($0) }
