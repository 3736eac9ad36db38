# Parts of scripts/bench: many readers of large texts, searches that match everything, and huge analyses.
# Each row is measured once for this build, and once for the second release, 83aedf0.

# huge_dump NODES COPIES prints the name of a dump that has two such graphs for each copy.
huge_dump() {
  local copy name=nodes$1x$2.bgv
  [[ -s nodes$1.bgv ]] || "$scripts/bench-huge" "$1" "nodes$1.bgv"
  [[ -s $name ]] || for ((copy = 0; copy < $2; copy++)); do cat "nodes$1.bgv"; done >"$name"
  echo "$name"
}

# with_both FUNCTION calls it with a label, once for each program as bgvfs.
with_both() {
  local release
  release=$(dirname "$(built 83aedf0)")
  unmount
  "$1" now
  unmount
  PATH=$release:$PATH XDG_CACHE_HOME=$release/index "$1" 83aedf0
  unmount
}

# daemon_cost SOURCE COMMAND prints the CPU seconds and peak megabytes of a fresh daemon that serves COMMAND.
daemon_cost() {
  local process before
  bgvfs info "$1" >/dev/null # so that the daemon does not index
  remount "$1"
  process=/proc/$(daemon)
  before=$(awk '{print $14 + $15}' "$process/stat")
  eval "$2" | wc -c >"$work/output"
  awk -v before="$before" -v tick="$(getconf CLK_TCK)" '{printf "%g ", ($14 + $15 - before) / tick}' "$process/stat"
  awk '/^VmHWM/ {print $2 * 1024 / 1e6}' "$process/status"
}

# metered COMMAND... leaves the command's peak memory for metered_peak to print, in megabytes.
metered() {
  python3 -c '
import resource, subprocess, sys
subprocess.run(sys.argv[2:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e6, file=open(sys.argv[1], "w"))' "$work/metered" "$@"
}
metered_peak() { cat "$work/metered"; }

readers_rows() {
  local dump pasted catted together in_turn
  dump=$(huge_dump 100000 8)
  pasted=$(daemon_cost "$dump" 'paste $g/dumps/*/{0,2,4,6,8}/graph.txt')
  catted=$(daemon_cost "$dump" 'cat $g/dumps/*/{0,2,4,6,8}/graph.txt')
  ratio "$1: daemon's CPU, paste / cat of five texts" "${pasted% *}" "${catted% *}"
  together=$(daemon_cost "$dump" 'for n in {0..15}; do cat $g/dumps/*/$n/graph.txt & done')
  in_turn=$(daemon_cost "$dump" 'cat $g/dumps/*/{0..15}/graph.txt')
  ratio "$1: peak RSS, 16 readers at once / in turn" "${together#* }" "${in_turn#* }" MB
}

part_readers() { with_both readers_rows; }

broad_rows() {
  local dump broad narrow client
  dump=$(huge_dump 200000 1)
  broad=$(daemon_cost "$dump" 'metered bgvfs grep . $g/dumps')
  client=$(metered_peak)
  narrow=$(daemon_cost "$dump" 'metered bgvfs grep Return $g/dumps')
  ratio "$1: daemon's peak RSS, grep . / grep Return" "${broad#* }" "${narrow#* }" MB
  ratio "$1: the command's peak RSS, the same" "$client" "$(metered_peak)" MB
  compare "$1: first line of grep . / all of grep Return" 1 "remount $dump" '{ bgvfs grep . $g/dumps || true; } | head -1' \
    "remount $dump" 'bgvfs grep Return $g/dumps'
  unmount

  dump=$(huge_dump 200000 3)
  bgvfs info "$dump" >/dev/null
  metered bgvfs query "$dump" 'id>=0' | wc -c >"$work/output"
  broad=$(metered_peak)
  metered bgvfs query "$dump" class=Return >"$work/output"
  ratio "$1: peak RSS, query id>=0 / class=Return" "$broad" "$(metered_peak)" MB
  compare "$1: first line of id>=0 / all of class=Return" "$runs" : '{ bgvfs query $dump "id>=0" || true; } | head -1' \
    : 'bgvfs query $dump class=Return'
}

part_broad() { with_both broad_rows; }

# chain_dump COUNT FILE writes a graph that stores each of its new objects into the next.
chain_dump() {
  jq -n --argjson count "$1" '
    def fixed($id; $class; $inputs): {id: $id, class: $class, has_predecessor: true, inputs: $inputs, successors: {next: ($id + 1)}};
    {format: "bgv", graphs: [{title: "chain", nodes: [
      {id: 0, class: "StartNode", successors: {next: 1}},
      fixed(1; "NewInstanceNode"; {}),
      (range(2; 2 * $count; 2) | fixed(.; "NewInstanceNode"; {}), fixed(. + 1; "StoreFieldNode"; {object: ., value: ([. - 2, 1] | max)})),
      {id: (2 * $count), class: "ReturnNode", has_predecessor: true, inputs: {result: (2 * $count - 2)}}]}]}' >"$work/chain.json"
  bgvfs convert "$work/chain.json" "$2"
}

linear_rows() {
  local large small diff='cat $g/dumps/*/1/diff.txt' summary='cat $g/dumps/*/0/summary.txt'
  large=$(huge_dump 1000000 1)
  small=$(huge_dump 100000 1)
  compare "$1: diff.txt of 1,000,000 nodes / of 100,000" "$runs" "remount $large" "$diff" "remount $small" "$diff"
  chain_dump 4000 "$work/chain4000.bgv"
  chain_dump 1000 "$work/chain1000.bgv"
  compare "$1: summary.txt, chain of 4,000 objects / of 1,000" "$runs" 'remount $work/chain4000.bgv' "$summary" 'remount $work/chain1000.bgv' "$summary"
}

part_linear() { with_both linear_rows; }
