# shellcheck shell=dash
# Traces CPU 0 into the sink named by $1 until the kernel enters panic(), and then makes it panic.
set -e
sink=$1
cd /sys/bus/coresight/devices

# The ETM raises its first external output at panic(). That is input 4 of its core's CTI.
echo 1 >/sys/kernel/config/cs-syscfg/configurations/panicstop/enable
echo 0 4 >cti_cpu0/channels/trigin_attach
# Channel 0 reaches the system's CTI through the matrix. Its output 0 flushes the ETR, and 7 the ETF.
if [ "$sink" = tmc_etr0 ]; then
    echo 0 0 >cti_sys0/channels/trigout_attach
    echo resrv >tmc_etr0/buf_mode_preferred
else
    echo 0 7 >cti_sys0/channels/trigout_attach
fi
echo "${2:-1}" >"$sink/stop_on_flush"

grep -w panic /proc/kallsyms
echo 1 >"$sink/enable_sink"
echo 1 >etm0/enable_source
taskset 1 sh -c 'echo c >/proc/sysrq-trigger'
