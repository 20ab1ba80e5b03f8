# The first half of a launcher: it shows the keeper what to run. `__init__.py` explains their talk.
# The launcher's own file sets $folder, $follow, $cannot_run and start_keeper, and then reads this.
set -e
why=
trap 'echo "goaltui: the sandbox could not run the command${why:+: $why}." >&2; exit "$cannot_run"' EXIT

pipes=$folder/pipes/$$
[ -p "$pipes.answers" ] || mkfifo "$pipes.answers" "$pipes.output"

[ "$folder/keeper/fd/0" -ef "$folder/requests" ] || start_keeper

# The keeper opens descriptor 6 through /proc, as the shell's output. A pipe allows that, but OpenCode gives a
# socket. Then the output takes a pipe of ours, and `follow.sh` copies it from descriptor 7.
if [ -S /proc/self/fd/1 ]; then
    exec 6<>"$pipes.output" 7<"$pipes.output"
else
    exec 6>&1
fi

# Descriptor 5 holds the answers open until the keeper does. After that, their end means its end.
exec 5<>"$pipes.answers" 4<"$pipes.answers" 3<>"$folder/requests"
echo "$$ read" >&3
read -r why <&4
[ -z "$why" ]

# This drops the command from the list of processes, so that `pgrep -f` finds only the real one.
exec /bin/sh -s "$cannot_run" <"$follow" 5>&- 6>&-
