# shellcheck shell=bash
# Bash completion for Muster's commands and daemons. It works with or without the bash-completion package.
#
# Options, subcommands, keys and fields are the program's own rows (see common/base/help.h), and names come from the
# cluster. None of that is ever expanded: `compgen -W` would run a name such as $(reboot).
#
# Lists are passed as here-strings, since <(...) would change the user's $!.
#
# The functions share these variables of _muster():
#   program, command   the file to run, and its subcommand if it has one
#   rows               what that says of itself
#   words, current     the words before the cursor's, and that one up to the cursor, all without their quotes
#   quote              the one that is open at the cursor
#   typed              the end of the line that readline is going to replace
#   operands           those of the words that are no options

# Splits a line. COMP_WORDS will not do, since it keeps quotes and also breaks at = and :.
_muster_split() {
  local i char is_escaped='' is_begun=''
  for ((i = 0; i < ${#1}; i++)); do
    char=${1:i:1}
    if [[ $is_escaped ]]; then
      current+=$char is_escaped=
    elif [[ $char == \\ && $quote != \' ]]; then
      is_escaped=1
    elif [[ $char == "$quote" ]]; then
      quote=
    elif [[ ! $quote && $char == [\'\"] ]]; then
      quote=$char
    elif [[ ! $quote && $char == [[:space:]] ]]; then
      [[ ! $is_begun ]] || words+=("$current")
      current='' is_begun=''
      continue
    else
      current+=$char
    fi
    is_begun=1
  done
  [[ ! $is_escaped ]] || typed=${typed%\\}
}

# _muster_offer PART [ENDING]: offers each line of the input that begins with PART, which is the end of `current`.
# If none does, letter case does not count, except in an option.
_muster_offer() {
  local part=$1 ending=${2-} name names kept added
  names=$(PART=$part awk '
    BEGIN { part = ENVIRON["PART"] }
    seen[$0]++ { next }
    substr($0, 1, length(part)) == part { print; found = 1 }
    !found && part !~ /^-/ && tolower(substr($0, 1, length(part))) == tolower(part) { others = others $0 "\n" }
    END { if (!found) printf "%s", others }')
  while IFS= read -r name; do
    [[ $name && $name != *[[:cntrl:]]* ]] || continue
    if [[ $typed == *"$part" ]]; then
      kept=${typed%"$part"} added=$name
    else
      kept=$typed added=${name:${#part}}
    fi
    if [[ $quote ]]; then
      [[ $added != *[\'\"\\\$\`!]* ]] || continue
    elif [[ $added ]]; then
      printf -v added %q "$added"
    fi
    COMPREPLY+=("$kept$added$ending")
  done <<<"$names"
  [[ ! $ending || ${COMPREPLY[0]-} != *"$ending" ]] || compopt -o nospace 2>/dev/null
}

# Readline's own completion knows how to quote a path.
_muster_offer_files() { compopt -o "${1:-default}" 2>/dev/null; }

_muster_load_rows() { rows=$(MUSTER_HELP_FORMAT=rows "$program" ${command:+"$command"} --help 2>/dev/null </dev/null); }
_muster_set() { awk -F '\t' -v set="$1" '$1 == "word" && $2 == set { print $3 }' <<<"$rows"; }

# Runs a listing. It gives up soon and silently, and the user's own filters and formats do not apply.
_muster_ask() (
  unset -v "${!SQUEUE_@}" "${!SINFO_@}"
  MUSTER_RETRY_SECONDS=1 exec timeout --foreground -s KILL 2 "$program" "$@" 2>/dev/null </dev/null
)

# _muster_jobs FILTER...: arrays and heterogeneous jobs, and also their parts.
_muster_jobs() { _muster_ask squeue -h -o %i "$@" | awk '!/\[/ { print } sub(/[_+].*/, "")'; }

# _muster_names KIND: one to a line. Any other kind is one of the program's sets.
_muster_names() {
  local own=--me
  ((EUID)) || own=--all
  case $1 in
    job) _muster_jobs ;;
    known-job) _muster_jobs -t all ;;
    own-job) _muster_jobs "$own" ;;
    waiting-job) _muster_jobs "$own" -t PENDING ;;
    suspended-job) _muster_jobs -t SUSPENDED ;;
    job-name) _muster_ask squeue -h -o %j "$own" ;;
    step) _muster_ask squeue -h -s -o %i ;;
    own-step) _muster_ask squeue -h -s -o %i "$own" ;;
    partition) _muster_ask sinfo -h -o %R ;;
    node) _muster_ask scontrol -o show nodes | awk 'sub(/^NodeName=/, "") { print $1 }' ;;
    reservation) _muster_ask scontrol -o show reservations | awk 'sub(/^ReservationName=/, "") { print $1 }' ;;
    license) _muster_ask scontrol -o show licenses | awk 'sub(/^LicenseName=/, "") { print $1 }' ;;
    feature) _muster_ask sinfo -h -o %f | awk -F , '$0 != "(null)" { for (i = 1; i <= NF; i++) print $i }' ;;
    account) _muster_ask sacctmgr -nP show accounts format=Account ;;
    qos) _muster_ask sacctmgr -nP show qos format=Name ;;
    user | group) compgen -A "$1" ;;
    signal) compgen -A signal | awk '!/^SIG(JUNK|RT)/ && sub(/^SIG/, "")' ;;
    *) _muster_set "$1" ;;
  esac
}

# _muster_offer_list KIND LIST: the last item of a list with commas, but for those that it has already.
_muster_offer_list() {
  local earlier=${2%"${2##*,}"}
  [[ ${2##*]} != *\[* ]] || return 0
  _muster_offer "${2##*,}" <<<"$(_muster_names "$1" | grep -vxFe "${earlier//,/$'\n'}")"
}

# _muster_offer_value OPTION ARGUMENT VALUE: by the option's name, or else by what --help calls its argument.
_muster_offer_value() {
  local kind argument=${2#\[=}
  [[ $argument == "$2" ]] || argument=${argument%]}
  case $command:$1:$argument in
    *:partition:*) kind=partition ;;
    *:reservation:*) kind=reservation ;;
    *:account:* | *:accounts:*) kind=account ;;
    *:qos:*) kind=qos ;;
    *:licenses:*) kind=license ;;
    *:steps:*) kind=step ;;
    squeue:name:* | scancel:*name:*) kind=job-name ;;
    *:dependency:*)
      [[ ${3##*[,?]} != *:* ]] || _muster_offer "${3##*:}" <<<"$(_muster_names job)"
      return
      ;;
    *:FEATURES)
      _muster_offer "${3##*[][,&|()]}" <<<"$(_muster_names feature)"
      return
      ;;
    sacct:*:IDS) kind=known-job ;;
    *:ID | *:IDS) kind=job ;;
    *:NODES) kind=node ;;
    *:USER | *:USERS) kind=user ;;
    *:GROUP | *:GROUPS) kind=group ;;
    *:STATE | *:STATES) kind=state ;;
    *:SIGNAL) kind=signal ;;
    *:FIELDS) kind=field ;;
    *:FILE | *:CONF | *:PROGRAM) _muster_offer_files ;;
    *:FOLDER) _muster_offer_files dirnames ;;
    *:N\|TOP) _muster_offer "$3" <<<TOP ;;
    *\|*) _muster_offer "$3" <<<"${argument//|/$'\n'}" ;;
  esac
  [[ ! ${kind-} ]] || _muster_offer_list "$kind" "$3"
}

# Those that are honoured. One that needs a value comes with its =.
_muster_offer_options() {
  local ending
  for ending in '' =; do
    _muster_offer "$current" "$ending" <<<"$(awk -F '\t' -v ending="$ending" \
      '$1 == "option" && ($4 != "" && $4 !~ /^\[=/) == (ending == "=") { print "--" $2 }' <<<"$rows")"
  done
}

# _muster_find_option WORD: sets `option` and `argument` for --name, an abbreviation, or letters such as -hp. For
# letters it also sets `value` to what follows the one that takes an argument.
_muster_find_option() {
  { IFS= read -r option; IFS= read -r argument; IFS= read -r value; } <<<"$(WORD=$1 awk -F '\t' '
    BEGIN { word = ENVIRON["WORD"] }
    $1 !~ /^(option|idle|refused)$/ { next }
    "--" $2 == word || (found == "" && index("--" $2, word) == 1) { found = $7 "\n" $4 "\n" }
    $3 != "" && $4 != "" { letters[$3] = $7 "\n" $4 "\n" }
    END {
      for (i = 2; word !~ /^--/ && found == "" && i <= length(word); i++)
        if (substr(word, i, 1) in letters) found = letters[substr(word, i, 1)] substr(word, i + 1)
      print found
    }' <<<"$rows")"
}

# _muster_offer_pair SET...: KEY= from those sets, or the value of such a key.
_muster_offer_pair() {
  local set key=${current%%=*} kind
  if [[ $current != *=* ]]; then
    _muster_offer "$current" = <<<"$(for set; do _muster_set "$set"; done)"
    return
  fi
  key=${key%[+-]}
  case ${1-}:${key,,} in
    *:job | *:jobid) kind='own-job' ;;
    *:node | *:nodes | *:nodename | *:*nodelist) kind=node ;;
    *:partition | *:partitionname) kind=partition ;;
    *:reservation | *:reservationname) kind=reservation ;;
    *:*account | *:*accounts | *:parent | *:parents) kind=account ;;
    *:*qos | *:qoslevel) kind=qos ;;
    *:user | *:users | *:userid) kind=user ;;
    *:features | *:prefer) kind=feature ;;
    *:licenses) kind=license ;;
    *:format) kind=field ;;
    node-key:state) kind=node-state ;;
    partition-key:state) kind=partition-state ;;
    *) return ;;
  esac
  _muster_offer_list "$kind" "${current#*=}"
}

_muster_scontrol_show() {
  case ${operands[1],,} in
    j*) _muster_offer_list known-job "$current" ;;
    s*) _muster_offer_list step "$current" ;;
    n* | host*) _muster_offer_list node "$current" ;;
    p*) _muster_offer_list partition "$current" ;;
    l*) _muster_offer_list license "$current" ;;
    r*) _muster_offer_list reservation "$current" ;;
  esac
}

# The first word after update, create or delete says whose keys the others are.
_muster_scontrol_change() {
  local subject=${operands[1]-}
  case ${subject,,} in
    job*) _muster_offer_pair job-key ;;
    node*) _muster_offer_pair node-key ;;
    par*) _muster_offer_pair partition-key ;;
    res*) _muster_offer_pair reservation-key ;;
    '')
      _muster_offer_pair
      _muster_offer "$current" = <<<"$(printf '%s\n' "$@")"
      ;;
  esac
}

_muster_scontrol() {
  local verb=${operands[0]-}
  case ${verb,,}:${#operands[@]} in
    :0) _muster_offer "$current" <<<"$(_muster_set command)" ;;
    sho*:1)
      _muster_offer_pair
      _muster_offer "$current" <<<"$(_muster_set entity)"
      ;;
    sho*:2) _muster_scontrol_show ;;
    hold:* | uhold:* | rel*) _muster_offer_list waiting-job "$current" ;;
    req* | sus* | wa*:1 | wr*:2) _muster_offer_list own-job "$current" ;;
    res*) _muster_offer_list suspended-job "$current" ;;
    u*) _muster_scontrol_change JobId NodeName PartitionName ReservationName ;;
    cr* | del*:1) _muster_scontrol_change NodeName ReservationName ;;
    wr*:1) _muster_offer "$current" <<<batch_script ;;
    wr*:3 | backup:1) _muster_offer_files ;;
  esac
}

_muster_sacctmgr() {
  local said=" ${operands[*]-} " kind
  case ${#operands[@]} in
    0) _muster_offer "$current" <<<"$(_muster_set command)" && return ;;
    1) _muster_offer "$current" <<<"$(_muster_set entity)" && return ;;
  esac
  if [[ $current != *=* && ${#operands[@]} == 2 ]]; then
    case ${operands[1],,} in ac*) kind=account ;; u*) kind=user ;; q*) kind=qos ;; esac
    [[ ! ${kind-} ]] || _muster_offer_list "$kind" "$current"
    ((${#COMPREPLY[@]} == 0)) || return 0
  fi
  said=${said,,}
  case ${said##* where } in
    ' ad'* | ' cr'*) _muster_offer_pair setting limit condition ;;
    *' set '*) _muster_offer_pair setting limit ;;
    *)
      [[ $said != ' '[mu]* ]] || _muster_offer "$current" <<<set
      [[ $said != ' '[sl]* ]] || _muster_offer "$current" = <<<format
      _muster_offer_pair condition
      ;;
  esac
}

_muster_offer_operand() {
  case $command in
    scontrol) _muster_scontrol ;;
    sacctmgr) _muster_sacctmgr ;;
    squeue) _muster_offer_list job "$current" ;;
    scancel)
      [[ $current == *.* ]] || _muster_offer_list own-job "$current"
      [[ $current != *.* ]] || _muster_offer_list own-step "$current"
      ;;
    why) ((${#operands[@]})) || _muster_offer "$current" <<<"$(_muster_names known-job)" ;;
    sbatch) _muster_offer_files ;;
    srun | salloc)
      ((${#operands[@]})) || [[ ! $current || $current == */* ]] ||
        _muster_offer "$current" <<<"$(compgen -c -- "$current")"
      _muster_offer_files
      ;;
  esac
}

# Reads the words from the one numbered $1 on, and offers what may follow them.
_muster_follow() {
  local i word option='' argument='' value='' operands=() takes_options=1 wants_value=''
  _muster_load_rows || return 0
  for ((i = $1; i < ${#words[@]}; i++)); do
    word=${words[i]}
    if [[ $wants_value ]]; then
      wants_value=
    elif [[ $word == -- && $command == why ]]; then
      command=sbatch
      _muster_load_rows
    elif [[ $word == -- ]]; then
      takes_options=
    elif [[ $takes_options && $word == -?* ]]; then
      [[ $word != --*=* ]] || continue
      _muster_find_option "$word"
      [[ ! $argument || $argument == \[=* || $value ]] || wants_value=1
    elif [[ $word == : ]]; then
      takes_options=1 operands=()
    else
      operands+=("$word")
      # What follows their script or program is its own.
      case $command in sbatch | srun | salloc) takes_options= ;; esac
    fi
  done

  if [[ $wants_value ]]; then
    _muster_offer_value "$option" "$argument" "$current"
  elif [[ ! $takes_options || $current != -* ]]; then
    _muster_offer_operand
  elif [[ $current == --*=* ]]; then
    _muster_find_option "${current%%=*}"
    _muster_offer_value "$option" "$argument" "${current#*=}"
  elif [[ $current == - || $current == --* ]]; then
    _muster_offer_options
  else
    _muster_find_option "$current"
    _muster_offer_value "$option" "$argument" "$value"
  fi
}

_muster() {
  local program command='' rows words=() current='' quote='' typed=$2 IFS=$' \t\n'
  COMPREPLY=()
  _muster_split "${COMP_LINE:0:COMP_POINT}"
  program=$(type -P -- "${1/#\~\//$HOME/}") && program=$(readlink -f -- "$program") || return 0
  case ${program##*/}:${1##*/}:${#words[@]} in
    muster:muster:1)
      [[ $current != -* ]] || _muster_offer "$current" <<<$'--help\n--version'
      _muster_offer "$current" <<<"$("$program" --help | awk '/^  [a-z]/ { print $1 }')"
      ;;
    muster:muster:*) command=${words[1]-} && _muster_follow 2 ;;
    muster:*) command=${1##*/} && _muster_follow 1 ;;
    musterctld:* | musterd:*) _muster_follow 1 ;;
  esac
  return 0
}

complete -F _muster muster musterctld musterd \
  sbatch srun salloc squeue sinfo scancel scontrol sacct sacctmgr sshare sprio sdiag
