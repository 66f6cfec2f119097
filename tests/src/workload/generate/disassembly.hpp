// Judges events by what binutils reads in an image.
#pragma once

#include <map>
#include <span>
#include <string>

#include "files/elf/mapping.hpp"
#include "tracefab/formats/execution.hpp"

namespace tracefab::test {

class Disassembly {
public:
    struct Line {
        std::string function;
        std::string mnemonic;
        std::string operands;
    };

    /// Fails the test if readelf or objdump complains of the file.
    explicit Disassembly(const Mapping& image);

    const Line& at(Address address) const { return lines_.at(address); }
    const Line& last_of(const Block& block) const { return at(block.address_of(block.count - 1)); }
    Address symbol(const std::string& name) const { return symbols_.at(name); }
    /// Requires that each event follows from the one before it and from the code.
    void check(std::span<const CpuEvent> events) const;

private:
    bool agrees(const Block& block) const;

    bool is_arm_ = false;
    std::map<Address, Line> lines_;
    std::map<std::string, Address> symbols_;
};

}  // namespace tracefab::test
