# What .ci/run and .ci/matrix share. Each lists its `stages`, and defines stage_<name> for them.

vectors=$(realpath -m ../shared/conformance)
[[ -d $vectors ]] || vectors=

install_packages() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  ((EUID == 0)) || apt=(sudo "${apt[@]}")
  "${apt[@]}" update
  "${apt[@]}" install --no-install-recommends "$@" >/dev/null
}

configure() { cmake --preset "$@" -DQLANE_CONFORMANCE_DIR="$vectors" --log-level=WARNING; }

build() {
  configure "$1"
  cmake --build --preset "$@"
}

run_stages() {
  for stage in "$@"; do
    if ! declare -F "stage_$stage" >/dev/null; then
      echo "$0: '$stage' is not a stage; choose from ${stages[*]}" >&2
      exit 2
    fi
  done
  for stage in "${@:-${stages[@]}}"; do
    SECONDS=0
    echo "== $stage"
    "stage_$stage"
    echo "== $stage passed in $SECONDS s"
  done
}
