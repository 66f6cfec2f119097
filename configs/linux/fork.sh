# shellcheck shell=dash
# Works, forks, and waits for a child that sleeps for one second.
count_to() {
    n=0
    while [ $n -lt "$1" ]; do n=$((n + 1)); done
}

count_to 100
(
    count_to 100
    sleep 1
    count_to 100
) &
count_to 50
wait
count_to 100
