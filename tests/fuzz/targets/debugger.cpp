// What the clients of `tracefab serve` send, without a socket.
#include <bit>

#include "catalogue/component_types.hpp"
#include "fuzz/targets/helpers.hpp"
#include "platform/description/load.hpp"
#include "software/debug/devmemd.hpp"
#include "software/debug/remote_bitbang.hpp"

namespace tracefab::fuzz {
namespace {

/// Objects to any transfer that a board could not rely on. Every other page gives a bus error.
class StrictBoard final : public debug::Target {
public:
    std::optional<std::uint64_t> read(const debug::Transfer& transfer) override {
        return write(transfer, 0) ? std::optional(raw(transfer.address)) : std::nullopt;
    }
    bool write(const debug::Transfer& transfer, std::uint64_t /*value*/) override {
        require(std::has_single_bit(transfer.bytes) && transfer.bytes <= sizeof(std::uint64_t) &&
                    raw(transfer.address) % transfer.bytes == 0,
                "a transfer is impossible");
        return raw(transfer.address) / (4 * kibibyte) % 2 == 0;
    }
    void pass(Time /*duration*/) override {}
};

/// A JTAG scan in remote_bitbang's letters, from the idle state and back to it.
std::string jtag_scan(bool of_instruction, std::uint64_t bits, unsigned length) {
    std::string letters = of_instruction ? "26260404" : "260404";
    for (unsigned bit = 0; bit < length; ++bit) {
        const auto pins = static_cast<char>('0' + (bit + 1 == length ? 2 : 0) + (bits >> bit & 1U));
        letters += {pins, 'R', static_cast<char>(pins + 4)};
    }
    return letters + "2604";
}

Texts debugger_seeds() {
    const auto access = [](std::uint64_t data, std::uint64_t offset, std::uint64_t is_read) {
        return jtag_scan(false, data << 3U | offset >> 1U | is_read, debug::DebugPort::chain_length);
    };
    std::string devmemd_read(24, '\0');
    devmemd_read.replace(2, 3, "\x18\x01\x04");
    // Powers the port up, sets an access port's size and address, and reads through it.
    return {devmemd_read + devmemd_read, "tr04" + jtag_scan(true, 0xA, 4) + access(0x50000000, 4, 0) + access(0, 8, 0) +
                                             jtag_scan(true, 0xB, 4) + access(0x12, 0, 0) + access(0x2000, 4, 0) +
                                             access(0, 12, 1) + "Q"};
}

void converse(debug::Conversation&& server, std::string_view input) {
    Bytes reply;
    try {
        for (std::size_t index = 0; index < input.size() && server.take(input[index], reply); ++index) {
        }
    } catch (const debug::ProtocolError& error) {
        throw InputError("the client", error.what());
    }
}

void attempt_debugger(std::string_view input) {
    static const PlatformDescription juno = load_platform(installation().platforms() / "juno.json", shipped_types());
    StrictBoard board;
    debug::DebugPort port(board, juno);
    if (input.starts_with('t')) {
        converse(debug::RemoteBitbang(board, port, Time{}), input);
    } else {
        converse(debug::Devmemd(board, Time{}), input);
    }
}

}  // namespace

Target debugger_target() {
    return {"debugger", Target::Shape::Plain, debugger_seeds, attempt_debugger};
}

}  // namespace tracefab::fuzz
