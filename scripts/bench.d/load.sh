# Parts of scripts/bench: many readers of large texts, and searches that match everything.

# repeated_dump COPIES prints the name of a dump that has two graphs of 100,000 nodes for each copy.
repeated_dump() {
  local n
  for ((n = 0; n < $1; n++)); do cat nodes100000.bgv; done >"$work/repeated$1.bgv"
  bgvfs info "$work/repeated$1.bgv" >/dev/null # so that no daemon indexes it
  echo "$work/repeated$1.bgv"
}

# daemon_cost SOURCE COMMAND prints the CPU seconds and peak kibibytes of a fresh daemon that serves COMMAND.
daemon_cost() {
  remount "$1"
  eval "$2" | wc -c >"$work/output"
  echo "$(cpu_of "$(daemon)") $(daemon_peak)"
}

part_readers() {
  local dump pasted catted together in_turn
  dump=$(repeated_dump 8)
  pasted=$(daemon_cost "$dump" 'paste $g/dumps/*/{0,2,4,6,8}/graph.txt')
  catted=$(daemon_cost "$dump" 'cat $g/dumps/*/{0,2,4,6,8}/graph.txt')
  ratio "daemon's CPU, paste / cat of five texts" "${pasted% *}" "${catted% *}"
  together=$(daemon_cost "$dump" 'for n in {0..15}; do cat $g/dumps/*/$n/graph.txt & done')
  in_turn=$(daemon_cost "$dump" 'cat $g/dumps/*/{0..15}/graph.txt')
  ratio "peak RSS, 16 readers at once / in turn" "${together#* }" "${in_turn#* }" KiB
}

part_broad() {
  local dump broad narrow client
  dump=$(repeated_dump 1)
  broad=$(daemon_cost "$dump" 'metered %M bgvfs grep . $g/dumps')
  client=$(meter)
  narrow=$(daemon_cost "$dump" 'metered %M bgvfs grep Return $g/dumps')
  ratio "daemon's peak RSS, grep . / grep Return" "${broad#* }" "${narrow#* }" KiB
  ratio "the command's peak RSS, the same" "$client" "$(meter)" KiB
  unmount

  dump=$(repeated_dump 6)
  metered %M bgvfs query "$dump" 'id>=0' | wc -c >"$work/output"
  broad=$(meter)
  metered %M bgvfs query "$dump" class=Return >"$work/output"
  ratio "peak RSS, query id>=0 / class=Return" "$broad" "$(meter)" KiB
  compare "first line of id>=0 / all of class=Return" : '{ bgvfs query $dump "id>=0" || true; } | head -1' : 'bgvfs query $dump class=Return'
}
