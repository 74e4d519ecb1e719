# roff.awk - turns text into roff. It keeps to POSIX awk, and takes text as bytes.

# Not gsub(), since awks differ on backslashes in its replacement.
function replace(text, old, new,    done, at) {
    for (done = ""; (at = index(text, old)); text = substr(text, at + length(old)))
        done = done substr(text, 1, at - 1) new
    return done text
}

# So that it prints as it is, and can be pasted into a shell.
function literal(text) {
    text = replace(replace(text, "\\", "\\e"), "-", "\\-")
    return replace(replace(replace(text, "'", "\\(aq"), "`", "\\(ga"), "~", "\\(ti")
}

function bold(text) { return "\\fB" literal(text) "\\fR" }
function italic(text) { return "\\fI" literal(text) "\\fR" }

# Plain words, in which a name such as sbatch(1) is a page's.
function words(text,    done, at) {
    for (done = ""; match(text, /[a-z][a-z.]*\([1-8]\)/); text = substr(text, at)) {
        at = RSTART + RLENGTH
        done = done literal(substr(text, 1, RSTART - 1)) bold(substr(text, RSTART, RLENGTH - 3)) substr(text, at - 3, 3)
    }
    return done literal(text)
}

# The Markdown that the tables use: `code`, and [links](page.md#part) to the other pages of the manual.
function prose(text,    link, count, parts, done, i) {
    while (match(text, /\[[^]]*\]\([a-z-]*\.md[^)]*\)/)) {
        link = substr(text, RSTART + 1, RLENGTH - 2)
        sub(/#.*/, "", link)
        sub(/\]\(/, " (", link)
        text = substr(text, 1, RSTART - 1) link ")" substr(text, RSTART + RLENGTH)
    }
    count = split(text, parts, "`")
    for (i = 1; i <= count; i++)
        done = done (i % 2 ? words(parts[i]) : bold(parts[i]))
    return done
}

# A line that must not be taken for a request.
function put_line(roff) { print (roff ~ /^\./ ? "\\&" : "") roff }

# Text that is going to be filled, in lines that are short enough for mandoc's lint.
function put(roff,    lines, count, i) {
    count = split(roff, lines, "\n")
    for (i = 1; i <= count; i++) {
        while (length(lines[i]) > 78 && match(substr(lines[i], 1, 78), /.* /)) {
            put_line(substr(lines[i], 1, RLENGTH - 1))
            lines[i] = substr(lines[i], RLENGTH + 1)
        }
        put_line(lines[i])
    }
}

function put_item(tag, roff) {
    print ".TP"
    put_line(tag)
    put(roff)
}

function joined(list, separator, item) { return list == "" ? item : list separator item }
