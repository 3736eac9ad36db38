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
  flood arrays.ubj.gz '[' '[]'
  flood nulls.json.gz '[' null,
  for file in {nulls,arrays}.ubj.gz nulls.json.gz; do
    runs=1 compare "refusing / gunzip of $file" forget "refuse info $file" : "gzip -t $file"
  done
}
