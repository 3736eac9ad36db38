# Every command of a transcript starts with this file.
set -euo pipefail
shopt -s inherit_errexit

# strictly SCRIPT runs it in a new shell, as bash ignores `set -e` within a condition.
strictly() { bash -c "source \"\$HELPERS\"; $1"; }

# same SCRIPT REFERENCE: both succeed and print the same, which is neither nothing nor 0.
same() {
  local got want
  got=$(strictly "$1") || return
  want=$(strictly "$2") || return
  if [[ $want =~ ^[0[:space:]]*$ ]]; then
    echo "nothing to compare: $2 printed '$want'" >&2
    return 1
  fi
  [[ $got == "$want" ]] || diff <(echo "$want") <(echo "$got")
}

# fails TEXT SCRIPT: it fails, and has the text on standard error. For other programs' complaints.
fails() {
  local said
  if said=$(strictly "$2" 2>&1 > /dev/null) || [[ $said != *"$1"* ]]; then
    echo "$2 did not fail with '$1': $said" >&2
    return 1
  fi
}

# eventually SCRIPT waits up to a minute for it to succeed.
eventually() {
  local deadline=$((SECONDS + 60))
  while ((SECONDS < deadline)); do
    strictly "$1" &> /dev/null && return
    sleep 0.02
  done
  strictly "$1"
}

# daemon prints the process id of the mount on g.
daemon() { grep -oP '^pid: \K\d+' "$WORK/g/status"; }

# await_end PID takes a zombie for ended, as a container may have nobody to reap it.
await_end() { eventually "! grep -qs '^State:.[^Z]' /proc/${1:?}/task/*/status"; }

# crash PID kills a daemon.
crash() {
  kill -KILL "$1"
  await_end "$1"
}

# demo TITLE prints a graph of one node as JSON.
demo() { echo '{"format":"bgv","graphs":[{"title":"'"$1"'","nodes":[{"id":0,"class":"StartNode","props":{"p":0.5}}]}]}'; }

# title_of OUTPUT prints the title of an encoded demo, once the output file has proved readable.
title_of() {
  same "bgvfs cat g/outbox/$1 0/nodes/0/props/p" 'echo 0.5'
  sed -n '1s/^title: //p' "g/dumps/$1/0/info"
}

# A transcript's own functions and variables.
if [[ -e $WORK/.bashrc ]]; then source "$WORK/.bashrc"; fi
