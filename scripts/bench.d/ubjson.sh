# Parts of scripts/bench: small files that expand beyond the limit.

# flood FILE START UNIT gzips a gigabyte of UNIT after START.
flood() {
  [[ -s $1 ]] && return
  { printf %s "$2"; { yes "$3" || true; } | { tr -d '\n' || true; } | head -c 1000000000; } | gzip >"$work/flood"
  mv "$work/flood" "$1"
}

# refuse COMMAND... succeeds if bgvfs names the limit.
refuse() { { bgvfs "$@" 2>&1 >/dev/null || true; } | grep 'expands beyond the limit'; }

part_nulls() {
  local file
  flood nulls.ubj.gz '[' Z
  flood no-ops.ubj.gz '[Z' N
  flood trues.ubj.gz '[' T
  flood integers.ubj.gz '[' i1
  flood arrays.ubj.gz '[' '[]'
  flood top-level.ubj.gz '' Z
  flood nulls.json.gz '[' null,
  for file in {nulls,no-ops,trues,integers,arrays,top-level}.ubj.gz nulls.json.gz; do
    compare "refusing / gunzip of $file" "${PEER_RUNS:-3}" forget "refuse info $file" : "gzip -t $file"
  done
  compare "refusing to convert / gunzip of nulls.ubj.gz" "${PEER_RUNS:-3}" : 'refuse convert nulls.ubj.gz -' : 'gzip -t nulls.ubj.gz'
}
