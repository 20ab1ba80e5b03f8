# The second half of a launcher: it has the shell started, passes signals on, and ends as the shell ends.
# Descriptor 3 takes requests, 4 gives the keeper's answers, and 7 gives the shell's output.
cannot_run=$1

fail() {
    echo "goaltui: the sandbox $1." >&2
    exit "$cannot_run"
}

# A signal breaks off `read`, which must then go on.
receive() {
    until read -r number why <&4; do
        [ "$interrupted" ] || return 1
        interrupted=
    done
}

# OpenCode signals this whole group to stop a shell, whose last output must still get through.
if [ -S /proc/self/fd/1 ]; then
    { trap '' HUP INT QUIT TERM; exec cat; } <&7 3>&- 4<&- &
fi
exec 7<&-

interrupted=
for signal in HUP INT QUIT TERM; do
    trap "interrupted=yes; echo $$ SIG$signal >&3" "$signal"
done

echo "$$ start" >&3
receive && [ "$number" != 0 ] || fail "could not run the command: ${why:-its keeper was ended}"
shell=$number

if ! receive; then
    kill -s KILL -- "-$shell" 2>/dev/null
    fail "stopped the command, as its keeper was ended. The next command gets a new one"
fi

if [ "$number" -lt 0 ]; then
    trap - HUP INT QUIT TERM
    ulimit -c 0
    kill "$number" $$
    exit $((128 - number))
fi
exit "$number"
