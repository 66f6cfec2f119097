# shellcheck shell=dash
# Works, sleeps for 50 ms, and works again.
count_to() {
    n=0
    while [ $n -lt "$1" ]; do n=$((n + 1)); done
}

count_to 20
sleep 0.05
count_to 20
