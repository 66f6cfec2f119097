// Value change dumps, as in IEEE 1364, with GTKWave's string type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "host/binary_file.hpp"
#include "tracefab/formats/types.hpp"

namespace tracefab {

/// Declare everything first. It then writes only what changes.
class VcdWriter {
public:
    enum class Signal : std::size_t {};

    explicit VcdWriter(const std::filesystem::path& file);

    void open_scope(std::string_view name);
    void close_scope();
    Signal add_wires(std::string_view name, unsigned bits);
    Signal add_word(std::string_view name);
    void end_declarations();

    /// Times must not go back.
    void move_to(Time time) { now_ = time; }
    void set(Signal signal, std::uint64_t value);
    /// The lowest byte is first.
    void set_bytes(Signal signal, ByteView bytes);
    void set_word(Signal signal, std::string_view word);

    std::uint64_t size() const { return file_.position(); }
    /// The last values last until `end`.
    void close(Time end);

private:
    struct Variable {
        std::string code;
        unsigned bits;
        std::string value;
    };

    Signal declare(std::string_view type, std::string_view name, unsigned bits);
    void change(Signal signal, std::string value);
    void write_time();

    FileWriter file_;
    std::vector<Variable> variables_;
    Time now_;
    Time written_time_ = Time::never();
};

}  // namespace tracefab
