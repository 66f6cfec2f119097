# shellcheck shell=dash
# usage: siblings.sh SECONDS
# A parent makes megabytes of trace, signals its child, and soon blocks. The child begins to work SECONDS after the signal.
count_to() {
    n=0
    while [ $n -lt "$1" ]; do n=$((n + 1)); done
}

mkfifo /tmp/signal
exec 3<>/tmp/signal
(
    read -r _ <&3
    # shellcheck disable=SC3045 # Busybox has -t.
    read -r -t "$1" _ <&3
    count_to 200
) &
count_to 3000
echo >&3
count_to 20
wait
