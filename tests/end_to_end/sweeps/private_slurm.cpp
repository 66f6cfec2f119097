#include "end_to_end/sweeps/private_slurm.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <stdexcept>

namespace tracefab::test {
namespace {

/// The daemons listen on the address of the host's name, and believe whoever calls. So they are told another name.
const std::string as_localhost = "env LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_HOSTNAME=localhost ";

std::string first_word_of(const std::string& command) {
    const std::string out = shell(command).out;
    return out.substr(0, out.find_first_of(" \n"));
}

std::array<unsigned, 2> free_ports() {
    std::array<int, 2> sockets{};
    std::array<unsigned, 2> ports{};
    for (std::size_t index = 0; index < ports.size(); ++index) {
        sockets[index] = socket(AF_INET, SOCK_STREAM, 0);
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        auto* generic = reinterpret_cast<sockaddr*>(&address);
        if (bind(sockets[index], generic, size) != 0 || getsockname(sockets[index], generic, &size) != 0) {
            throw std::runtime_error("there is no free port");
        }
        ports[index] = ntohs(address.sin_port);
    }
    for (const int each : sockets) {
        close(each);
    }
    return ports;
}

}  // namespace

PrivateSlurm::Daemon::Daemon(const std::string& command) : pid_(fork()) {
    if (pid_ < 0) {
        throw std::runtime_error("cannot start " + command);
    }
    if (pid_ == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execlp("sh", "sh", "-c", command.c_str(), nullptr);
        _exit(EXIT_FAILURE);
    }
}

PrivateSlurm::Daemon::~Daemon() {
    kill(pid_, SIGTERM);
    waitpid(pid_, nullptr, 0);
}

PrivateSlurm::PrivateSlurm() {
    const std::string await_idle_node =
        "for try in $(seq 300); do [ \"$(sinfo -h -o %t)\" = idle ] && exit; sleep 0.1; done; exit 1";
    if (shell(environment() + "timeout 60 sh -c " + quoted_word(await_idle_node)).status != 0) {
        throw std::runtime_error("Slurm did not come up:\n" + logs());
    }
}

std::string PrivateSlurm::environment() const {
    return "env SLURM_CONF=" + quoted_word(configuration_) + " ";
}

std::string PrivateSlurm::logs() const {
    return shell("tail -n 20 " + quoted_word(folder_.path()) + "/*.log").out;
}

std::string PrivateSlurm::daemon_command(const std::string& program, const std::string& options) const {
    return fmt::format("PATH=$PATH:/usr/sbin exec {}{}{} -D {} </dev/null >{} 2>&1", as_localhost, environment(),
                       program, options, quoted_word(folder_ / (program + ".log")));
}

std::string PrivateSlurm::write_configuration() const {
    if (shell("PATH=$PATH:/usr/sbin; hash slurmctld slurmd sbatch sinfo").status != 0) {
        throw std::runtime_error("Slurm is missing; install slurmctld, slurmd and slurm-client");
    }
    const std::string host = first_word_of(as_localhost + "hostname");
    const std::string address = host == "localhost" ? first_word_of("getent ahostsv4 localhost") : "";
    if (!address.starts_with("127.")) {
        throw std::runtime_error("Slurm would listen beyond loopback; install libnss-wrapper");
    }
    const auto [controller_port, node_port] = free_ports();
    std::filesystem::create_directory(folder_ / "state");
    std::filesystem::create_directory(folder_ / "spool");
    // No cgroup is used, but slurmd fails if it has to find out which version the host has, and finds none.
    write_file(folder_ / "cgroup.conf", "CgroupPlugin=cgroup/v1\n");
    write_file(folder_ / "slurm.conf",
               fmt::format(R"(ClusterName=private
SlurmctldHost={host}({address})
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes=node Default=YES
)",
                           fmt::arg("host", host), fmt::arg("address", address),
                           fmt::arg("controller_port", controller_port), fmt::arg("node_port", node_port),
                           fmt::arg("user", first_word_of("id -un")), fmt::arg("folder", folder_.path().string())));
    return folder_ / "slurm.conf";
}

}  // namespace tracefab::test
