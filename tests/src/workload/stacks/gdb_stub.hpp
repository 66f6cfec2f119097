// A program under QEMU's gdb stub: a witness of registers and memory, which a recording does not hold.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "support/host.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab::test {

/// Starts its own QEMU, as a capture would, and stops it before the first instruction.
class GdbStub {
public:
    explicit GdbStub(const std::vector<std::string>& command);
    ~GdbStub();
    GdbStub(const GdbStub&) = delete;
    GdbStub& operator=(const GdbStub&) = delete;

    void run_to(Address address);
    /// One instruction, though QEMU may add another after a system call. Signals go on to the program.
    void step();

    /// By gdb's number.
    std::uint64_t register_value(std::size_t number) const;
    std::uint64_t word_at(std::uint64_t address);

private:
    void connect_to(const std::string& path);
    std::string ask(const std::string& request);
    void resume(const std::string& request);

    ScratchDir folder_;
    pid_t qemu_ = 0;
    int socket_ = -1;
    std::string acknowledgement_;  ///< Goes out with the next request.
    std::string registers_;
    std::map<std::uint64_t, std::string> lines_;  ///< Of memory, read since the last stop.
};

}  // namespace tracefab::test
