# The first half of a launcher: it shows the keeper what to run. `__init__.py` explains their talk.
# The launcher's own file sets $folder, $follow, $cannot_run and start_keeper, and then reads this.
set -e
why=
trap 'echo "goaltui: the sandbox could not run the command$why." >&2; exit "$cannot_run"' EXIT
trap 'why=", as its keeper cannot read /proc/$$"; exit' USR1

[ "$folder/keeper/fd/0" -ef "$folder/requests" ] || start_keeper

# A here-document is a pipe, and /proc gives its other end. Running `mkfifo` would take as long as all the rest.
exec 3<>"$folder/requests" 4<<ANSWERS 7<<OUTPUT

ANSWERS

OUTPUT
[ -p /proc/self/fd/4 ] || { why=", as /bin/sh is not dash, BusyBox, or bash 5.1 or newer"; exit; }
read -r _ <&4
read -r _ <&7

# Descriptor 5 holds the answers open until the keeper does. After that, their end means its end.
exec 5>/proc/self/fd/4

# The keeper opens descriptor 6 as the shell's output. It can't open a socket, which is what OpenCode gives.
# Then the output goes through our pipe, and `follow.sh` copies it.
if [ -S /proc/self/fd/1 ]; then
    exec 6>/proc/self/fd/7
else
    exec 6>&1
fi

echo "$$ read" >&3
read -r _ <&4

# This drops the command from the list of processes, so that `pgrep -f` finds only the real one.
exec /bin/sh -s "$cannot_run" <"$follow" 5>&- 6>&-
