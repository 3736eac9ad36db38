# Parts of scripts/bench: Graal's dumps, against the other readers of BGV and against another build.

# Seafoam takes one file at a time.
seafoam_each() { for file in many/*.bgv; do $SEAFOAM "$file" "$@"; done; }

part_mount() {
  versus "igvutil list / cold mount of many/" IGVUTIL '$IGVUTIL list many/*.bgv' forget 'mount many'
  versus "seafoam list / cold mount of many/" SEAFOAM 'seafoam_each list' forget 'mount many'
  compare "cold / warm mount of many/" forget 'mount many' unmount 'mount many'
}

part_grep() {
  remount many
  patience=$((3 * patience)) \
    versus "igvutil filter | grep / first grep of text/" IGVUTIL '$IGVUTIL filter many/*.bgv | grep NewInstance' 'remount many' "$grep_text"
  versus "seafoam search / first grep of text/" SEAFOAM 'seafoam_each search NewInstance' 'remount many' "$grep_text"
  cp -r --no-preserve=mode "$g/text/" "$copy/text"
  compare "first grep of text/ / of a copy on tmpfs" 'remount many' "$grep_text" : 'grep -r NewInstance $copy/text/'
  compare "second grep of text/ / of a copy on tmpfs" : "$grep_text" : 'grep -r NewInstance $copy/text/'
  rm -r "$copy/text"
  compare "first grep of methods/ / of text/" 'remount many' "$grep_methods" 'remount many' "$grep_text"
}

part_json() {
  versus "bgv2json / bgvfs convert, largest.bgv" BGV2JSON '$BGV2JSON largest.bgv' : 'bgvfs convert largest.bgv -'
}

# The baseline has an index of its own, as each build would otherwise rebuild that of the other.
mount_baseline() { unmount && "$BASELINE" mount --index "$work/baseline" "$1" "$g"; }

part_baseline() {
  has BASELINE "another build" || return 0
  compare "cold mount of many/ / the baseline's" forget 'mount many' 'unmount && rm -rf $work/baseline' 'mount_baseline many'
  against() { compare "$1 / the baseline's" "remount $2" "$3" "mount_baseline $2" "$3"; }
  against "first grep of text/" many "$grep_text"
  against "first grep of methods/" many "$grep_methods"
  against "first grep of dumps/" '$shop' "$grep_dumps"
}
