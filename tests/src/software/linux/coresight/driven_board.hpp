// A platform whose drivers have probed it, with a log of their register accesses.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>
#include <vector>

#include "software/linux/coresight/bus.hpp"
#include "software/linux/sink_names.hpp"
#include "src/machine/board.hpp"

namespace tracefab::test {

class DrivenBoard : public BoardWith<os::LinuxMachine> {
public:
    DrivenBoard(const PlatformDescription& description, const std::string& sink_name,
                const os::DriverParams& driver = {})
        : BoardWith(description, driver, os::OsParams{}),
          paths(os::paths_to(machine.firmware, machine.firmware.find(sink_name), Place("test"))) {
        os::give_trace_ids(paths, driver, Place("test"));
        platform.apb().observe([this](const RegisterAccess& access) { accesses_.push_back(access); });
        step([this](Processor& cpu) { devices.probe(cpu); });
    }

    os::Sink& sink() const { return devices.sink(paths.front()); }
    os::SourceDriver& source() const { return devices.source(paths.front()); }

    /// Runs the work on CPU 0. The log then has only its accesses.
    void step(const Processor::Work& work) {
        accesses_.clear();
        run({work});
    }
    bool enable_path(std::size_t number, os::SinkLease& lease) {
        bool is_enabled = false;
        step([&](Processor& cpu) { is_enabled = devices.enable_path(cpu, paths.at(number), lease); });
        return is_enabled;
    }
    void disable_path(std::size_t number) {
        step([&](Processor& cpu) { devices.disable_path(cpu, paths.at(number)); });
    }

    /// The components, in the order in which they were accessed.
    std::string visits() const {
        return joined([](const RegisterAccess& access) { return std::string(access.component); });
    }
    /// NAME for a read, NAME=HEX for a write, and braces for the software lock.
    std::string accesses_to(std::string_view component) const {
        return joined([component](const RegisterAccess& access) -> std::string {
            if (access.component != component) {
                return "";
            }
            if (access.offset == 0xFB0) {
                return access.value == 0xC5ACCE55 ? "{" : "}";
            }
            return access.is_write ? fmt::format("{}={:x}", access.name, access.value) : access.name;
        });
    }

    os::CoresightBus devices{machine};
    std::vector<os::Path> paths;  ///< By CPU.

private:
    /// A word that repeats, as in a poll, is given once.
    template <class Word>
    std::string joined(Word word_for) const {
        std::string text;
        std::string last;
        for (const RegisterAccess& access : accesses_) {
            if (const std::string word = word_for(access); !word.empty() && std::exchange(last, word) != word) {
                text += (text.empty() ? "" : " ") + word;
            }
        }
        return text;
    }

    std::vector<RegisterAccess> accesses_;
};

}  // namespace tracefab::test
