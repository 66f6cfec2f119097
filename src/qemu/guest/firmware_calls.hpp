// Tells which call of PSCI a CPU is about to make. The interface for plugins shows no register, so this asks the part
// of QEMU 7.2 that answers gdb.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <cstring>

namespace tracefab::qemu {

class FirmwareCalls {
public:
    enum class Call : std::uint8_t { Other, Suspend, SwitchOff };

    FirmwareCalls() {
        const auto find = []<class Function>(Function*& function, const char* name) {
            function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
        };
        find(cpu_, "qemu_get_cpu");
        find(append_register_, "aarch64_cpu_gdb_read_register");
        find(new_array_, "g_byte_array_new");
    }

    bool can_tell() const { return cpu_ != nullptr && append_register_ != nullptr && new_array_ != nullptr; }

    /// Linux has the `hvc` or `smc` at the start of a function, where QEMU's copy of x0 is up to date.
    Call next_of(unsigned cpu) {
        constexpr std::uint32_t is_64_bit = 1U << 30U;
        constexpr std::uint32_t cpu_suspend = 0x8400'0001;
        constexpr std::uint32_t cpu_off = 0x8400'0002;
        if (!can_tell()) {
            return Call::Other;
        }
        array_ = array_ != nullptr ? array_ : new_array_();
        array_->size = 0;
        append_register_(cpu_(static_cast<int>(cpu)), array_, 0);
        std::uint32_t function = 0;
        std::memcpy(&function, array_->bytes, sizeof function);
        function &= ~is_64_bit;
        return function == cpu_suspend ? Call::Suspend : function == cpu_off ? Call::SwitchOff : Call::Other;
    }

private:
    /// GLib's GByteArray.
    struct ByteArray {
        std::uint8_t* bytes;
        unsigned size;
    };

    void* (*cpu_)(int) = nullptr;
    int (*append_register_)(void*, ByteArray*, int) = nullptr;
    ByteArray* (*new_array_)() = nullptr;
    ByteArray* array_ = nullptr;
};

}  // namespace tracefab::qemu
