#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "support/host.hpp"

namespace tracefab::test {

/// A cluster of one node on loopback, with its own ports and folders, for as long as this object lives.
class PrivateSlurm {
public:
    /// Throws if Slurm is missing or does not come up.
    PrivateSlurm();

    /// What goes before a command so that it speaks to this cluster, and to no other.
    std::string environment() const;
    std::string logs() const;

private:
    class Daemon {
    public:
        explicit Daemon(const std::string& command);
        ~Daemon();
        Daemon(const Daemon&) = delete;
        Daemon& operator=(const Daemon&) = delete;

    private:
        pid_t pid_;
    };

    std::string write_configuration() const;
    std::string daemon_command(const std::string& program, const std::string& options) const;

    ScratchDir folder_;
    std::string configuration_ = write_configuration();
    Daemon controller_{daemon_command("slurmctld", "-i")};
    Daemon node_{daemon_command("slurmd", "-N node")};
};

}  // namespace tracefab::test
