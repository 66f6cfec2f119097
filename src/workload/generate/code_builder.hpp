// Writes code of our own for any instruction set. It is made to be decoded: its data means nothing, so it cannot run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "files/elf/writer.hpp"
#include "workload/stacks/stack_moves.hpp"

namespace tracefab {

/// A place in the code, which may be named before it is written.
enum class Label : std::uint32_t {};

/// An image, and the ways through it.
struct Code {
    /// The last instruction of a block: a waypoint, or one that a trap follows.
    struct Stop {
        /// What retires on the way from the stop before, and the kind of branch.
        Block block;
        Address end{};           ///< Of the instruction.
        Address target{};        ///< Where it goes if the choice is true.
        Address other_target{};  ///< And if it is false.
        bool closes_loop = false;
    };

    Mapping image;
    std::vector<Stop> stops;
    std::vector<std::uint32_t> next_stop;  ///< For each place where a short instruction could start.
    std::vector<Address> labels;

    Address address_of(Label label) const { return labels.at(raw(label)); }
};

class CodeBuilder {
public:
    CodeBuilder(const Isa& isa, Address start);

    const Isa& isa() const { return isa_; }
    Address here() const { return start_ + size(); }
    std::uint64_t size() const { return bytes_.size(); }

    Label new_label();
    void place(Label label);
    Label label_here();
    /// Starts a function, which reaches to the next one.
    Label function(const std::string& name);
    /// A symbol with no size.
    void mark(const std::string& name);
    /// Leaves a gap that is no code.
    void skip_to(Address address);

    void plain(std::uint64_t count);
    /// Takes the place of one plain instruction, and has its size, so that no address depends on it.
    void instead_of_plain(const FrameInstruction& instruction);
    /// One that takes no operand.
    void add(Operation operation);
    /// An indirect jump or call may have two targets.
    void branch(Operation operation, Label target, std::optional<Label> other_target = {});
    /// A conditional branch out of a loop, which a CodeWalker tells from the others.
    void loop_exit(Label target);
    /// Two instructions.
    void system_call(std::uint32_t number);

    Code finish(const std::string& path, Label entry);

private:
    /// The instruction of a stop. It is encoded once every label has its place.
    struct Pending {
        Operation operation{};
        std::optional<Label> target{};
        std::optional<Label> other_target{};
        bool closes_loop = false;
        Block run{};  ///< From the latest stop, up to and with this instruction.
    };

    std::optional<std::uint16_t> short_form(std::uint32_t opcode) const;
    void append(std::uint32_t opcode) { append(opcode, short_form(opcode)); }
    void append(std::uint32_t opcode, std::optional<std::uint16_t> shorter);
    void add(Pending instruction);
    void end_function();
    Code::Stop resolve(const Pending& instruction);

    const Isa& isa_;
    Address start_;
    Bytes bytes_;
    std::int64_t variety_ = 0;
    Block run_;  ///< The instructions since the latest stop.
    std::vector<Pending> pending_;
    std::vector<Address> labels_;
    std::vector<ElfSymbol> symbols_;
    std::optional<std::size_t> open_function_;  ///< In symbols_.
};

}  // namespace tracefab
