# Shared by the cases here.

# formula NAME VERSION [FORMULA LINES...]: writes src/NAME, whose one state tells its version.
formula() {
  local name=$1 version=$2
  shift 2
  mkdir -p "src/$name/$name"
  printf '%s\n' "name: $name" "version: $version" "release: 1" "summary: The $name formula" \
    "description: For a test" "$@" >"src/$name/FORMULA"
  echo "$name-$version: test.nop" >"src/$name/$name/init.sls"
}

# package FOLDER NAME VERSION [FORMULA LINES...]: builds such a formula into FOLDER.
package() {
  formula "${@:2}" && spm build "src/$2" --out "$1" >/dev/null
}

# sign FOLDER [FLAGS...]: signs it, and prints its root alone.
sign() {
  spm create_repo "$@" 2>/dev/null | sed 's/^Root: //'
}

# quietly COMMAND...: shows only errors and hints of what goes to stderr.
quietly() {
  { "$@" 2>&1 >&3 | sed -n '/^error: /,$p' >&2; } 3>&1
}
