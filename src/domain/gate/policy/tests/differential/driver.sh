# Runs inside the sandbox. It prints the status of each run in /tools/runs, and puts the run's
# trace and its changes in /results.

[[ -d /original && $HOME != / ]] || exit 1

# `git status` may refresh the index, which is only a cache to it. A folder's own time is left out,
# since programs such as sort make a temporary file and remove it.
# A marked file gets a further line once its time of access is no longer the old one.
list_files() {
  find "$HOME" /tmp -path "$HOME/shop/.git/index" -o -type d -printf '%p %m\n' \
    -o -printf '%p %y %m %s %i %T@\n' \
    -name outside ! -path "$HOME/shop/*" -amin -60 -printf 'read %p\n' >"$1"
}

# The files get an old time, so that any write shows, and so does the first read.
restore() {
  cd / || exit 1
  chmod -R u+rwx "$HOME"
  find "$HOME" /tmp -mindepth 1 ! -path "$HOME" -delete
  cp -RP --preserve=mode /original/. "$HOME" || exit 1
  find "$HOME" -exec touch -h -d 2020-01-01 {} +
  cd "$HOME/shop" || exit 1
  list_files /output/before
  before=$(</output/before)
}

# These end a command such as `yes`, by the size of its output or of its memory.
ulimit -c 0 -f 2048 -v 2000000

restore
number=0
while IFS= read -rd '' shell && IFS= read -rd '' command; do
  timeout -s KILL 2 \
    strace -f --seccomp-bpf -qq -z -e signal=none -e trace=execve,execveat \
    -o "/results/$number.trace" "$shell" -c "$command" </dev/null &>/output/text
  echo $?
  list_files /output/after
  IFS= read -rd '' after </output/after
  if [[ $after != "$before"$'\n' ]]; then
    diff /output/before /output/after >"/results/$number.changes"
    restore
  fi
  ((++number))
done </tools/runs
