// A script that has been checked against a platform, with its procedures written out where they are called.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "software/script/fill.hpp"
#include "software/script/notes.hpp"
#include "tracefab/base/core_unit.hpp"
#include "tracefab/formats/stp/message.hpp"

namespace tracefab::script {

struct Step;
using Steps = std::vector<Step>;

/// Bits under a mask.
struct Bits {
    std::uint64_t mask = 0;
    std::uint64_t value = 0;
};

/// What a step wants some bits to be, as it says so.
struct WantedBits {
    Expression value;
    Expression mask;
    Expression set;
    Expression clear;

    /// Throws StepError if they contradict each other.
    Bits evaluate(Variables variables, unsigned bytes) const;
};

struct Write {
    Target target;
    Expression value;
};
struct Modify {
    Target target;
    WantedBits bits;
};
struct Read {
    Target target;
    std::string name;
    std::optional<std::size_t> variable;
};
struct Expect {
    Target target;
    WantedBits bits;
};
struct Poll {
    Target target;
    WantedBits bits;
    std::string name;
    Time budget;
    Time every;
    bool carries_on = false;
};
struct Delay {
    Time length;
};
struct ExecuteBarrier {
    Barrier barrier{};
};
struct Loop {
    std::optional<Expression> count;  ///< Nothing means for ever.
    std::optional<std::size_t> counter;
    Steps steps;
};
struct If {
    /// Some bits of a register or of memory.
    struct HasBits {
        Target target;
        WantedBits bits;
    };
    /// A value, which must not be zero unless it is compared.
    struct Compares {
        Expression value;
        std::optional<Expression> equals;
        std::optional<Expression> below;

        bool holds(Variables variables) const;
    };
    using Condition = std::variant<HasBits, Compares>;

    Condition condition;
    Steps then;
    Steps otherwise;
};
struct Send {
    const ComponentDescription* stm = nullptr;
    stp::Port port;  ///< But for its channel.
    Expression channel;
    unsigned bytes = 4;
    Expression value;
    Expression increment;
    Expression count;
    Time every;

    /// Throws StepError if the STM has no such channel.
    Address address(Variables variables) const;
};
struct WithInterruptsOff {
    std::string name;
    Steps steps;
};
struct Signal {
    std::string name;
};
struct AwaitSignal {
    std::string name;
};
struct RunWorkload {
    Expression instructions;
};
struct DumpSink {
    std::string file;
    const ComponentDescription* sink = nullptr;
    bool through_rrd = false;  ///< Though it is an ETR.
};
struct DumpMemory {
    struct Range {
        Address address{};
        std::uint64_t size = 0;
    };

    std::string file;
    Expression address;
    Expression size;
    bool is_trace = false;

    /// Throws StepError if it leaves memory, or if trace is not whole frames.
    Range range(Variables variables, const AddressMap& map) const;
};

struct Step {
    using Action = std::variant<Write, Modify, Read, Expect, Poll, Delay, ExecuteBarrier, PowerSwitch, Loop, If, Send,
                                WithInterruptsOff, Signal, AwaitSignal, Fill, RunWorkload, DumpSink, DumpMemory>;

    Origin origin;
    Action action;
};

struct CpuProgram {
    CpuId cpu{};
    Steps steps;
    std::size_t variables = 0;
};

struct Program {
    std::vector<CpuProgram> cpus;  ///< In order of number.
    std::uint64_t max_steps = 0;
    std::set<std::string> dump_files;
    std::optional<Place> first_run;  ///< Of the workload.
    bool dumps_trace = false;
    std::optional<bool> dumps_ram_sinks;  ///< Once it dumps any sink.
    bool sends_messages = false;
    bool loops_for_ever = false;
};

}  // namespace tracefab::script
