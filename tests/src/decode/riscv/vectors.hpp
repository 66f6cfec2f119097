// The streams of tests/data/riscv, which other tools made, and bytes written by hand.
#pragma once

#include <algorithm>
#include <sstream>
#include <string>
#include <vector>

#include "files/elf/elf.hpp"
#include "src/decode/recorder.hpp"
#include "support/host.hpp"

namespace tracefab::test {

using Texts = std::vector<std::string>;

inline Bytes hex_bytes(const std::string& text) {
    std::istringstream words(text);
    Bytes bytes;
    for (unsigned byte = 0; words >> std::hex >> byte;) {
        bytes.push_back(static_cast<std::uint8_t>(byte));
    }
    return bytes;
}

inline Mapping code_at(std::uint64_t start, const Bytes& code) {
    return {Address{start}, code.size(), 0, "/code", std::make_shared<const Bytes>(code)};
}

/// Packs fields, low bit first.
class Bits {
public:
    Bits& put(std::uint64_t value, unsigned width) {
        for (unsigned bit = 0; bit < width; ++bit) {
            bits_.push_back((value >> bit & 1U) != 0);
        }
        return *this;
    }
    Bits& put(ByteView bytes) {
        for (const std::uint8_t byte : bytes) {
            put(byte, 8);
        }
        return *this;
    }
    /// Filled up with the last bit.
    Bytes bytes() const {
        Bytes out(divide_up(bits_.size(), 8));
        for (std::size_t bit = 0; bit < 8 * out.size(); ++bit) {
            out[bit / 8] |= static_cast<std::uint8_t>((bits_[std::min(bit, bits_.size() - 1)] ? 1U : 0U) << bit % 8);
        }
        return out;
    }

private:
    std::vector<bool> bits_;
};

inline std::filesystem::path vector_folder() {
    return source_dir() / "tests/data/riscv";
}

struct Vector {
    /// Such as "calls.head.btm-cs8.ntrace".
    explicit Vector(const std::string& name) : program(name.substr(0, name.find('.'))) {
        const auto has = [&name](const char* part) { return name.find(part) != std::string::npos; };
        const std::filesystem::path folder = vector_folder() / program;
        bytes = read_whole_file(folder / name);
        settings = {.format = has(".etrace") ? riscv::Format::ETrace : riscv::Format::NTrace,
                    .context = has("k3style"),
                    .timestamps = has("k3style"),
                    .implicit_return = has("cs8"),
                    .src_bits = has("k3style") ? 12U : 0U,
                    .src_id = has("k3style") ? 6U : 0U,
                    .dropped_low_bits = has(".full.") ? 0U : 1U};
        code = read_elf(folder / (program + ".elf")).code_mappings(0, "/" + program);
        code.push_back(read_elf(vector_folder() / "handler.elf").code_mappings(0, "/handler").front());
        const std::string view = std::string(has(".head.") ? ".head" : "") + (has(".trap.") ? ".trap" : "");
        std::istringstream lines(read_file(folder / (program + view + ".pcs")));
        for (std::uint64_t pc = 0; lines >> std::hex >> pc;) {
            pcs.push_back(pc);
        }
    }

    Recorder decode(ByteView trace, const decode::StreamOptions& options = {}) const {
        Recorder found;
        decode::decode_stream(trace, settings, code, found, options);
        return found;
    }

    std::string program;
    Bytes bytes;
    riscv::TraceSettings settings;
    std::vector<Mapping> code;
    Addresses pcs;
};

inline std::vector<std::string> vector_names() {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(vector_folder())) {
        if (entry.path().extension() == ".ntrace" || entry.path().extension() == ".etrace") {
            names.push_back(entry.path().filename());
        }
    }
    std::sort(names.begin(), names.end());
    return names;
}

/// Of every task, or of one CPU.
inline Addresses addresses_in(const Recorder& found, std::optional<CpuId> cpu = {}) {
    Addresses all;
    for (const decode::InstructionRange& range : found.ranges) {
        for (std::uint32_t index = 0; index < range.count && cpu.value_or(range.where.cpu) == range.where.cpu;
             ++index) {
            all.push_back(raw(range.address_of(index)));
        }
    }
    return all;
}

/// Empty if they are equal.
inline std::string mismatch(const Addresses& actual, const Addresses& expected) {
    return difference({{0, actual}}, {{0, expected}});
}

inline bool is_tail_of(const Addresses& part, const Addresses& whole) {
    return part.size() <= whole.size() && std::equal(part.rbegin(), part.rend(), whole.rbegin());
}

inline bool is_head_of(const Addresses& part, const Addresses& whole) {
    return part.size() <= whole.size() && std::equal(part.begin(), part.end(), whole.begin());
}

}  // namespace tracefab::test
