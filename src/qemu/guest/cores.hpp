// The system registers and the interrupt that an ETE and a TRBE add to QEMU's CPUs. The interface for plugins has
// neither, so all that this takes from the internals of QEMU 7.2 is here. Only a board with such parts needs it.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "qemu/guest/wire.hpp"
#include "tracefab/formats/field.hpp"

namespace tracefab::qemu {

class Cores {
public:
    /// They are called on behalf of the running CPU, at the end of a block. `state` is for translation_of().
    using Read = std::uint64_t (*)(const std::byte* state, std::uint16_t encoding);
    using Write = void (*)(const std::byte* state, std::uint16_t encoding, std::uint64_t value);

    /// Returns the name of a function that this QEMU lacks, or null.
    const char* look_up() {
        const char* missing = nullptr;
        const auto find = [&missing]<class Function>(Function*& function, const char* name) {
            function = reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
            missing = function == nullptr ? name : missing;
        };
        find(cpu_, "qemu_get_cpu");
        find(define_register_, "define_one_arm_cp_reg_with_opaque");
        find(find_object_, "object_resolve_path_type");
        find(input_of_, "qdev_get_gpio_in");
        find(set_line_, "qemu_set_irq");
        find(run_on_cpu_, "async_run_on_cpu");
        return missing;
    }

    /// On every CPU, in place of any that QEMU has.
    template <Read read, Write write>
    void define(std::uint16_t encoding) const {
        constexpr Field op0{14, 2};
        constexpr Field op1{11, 3};
        constexpr Field crn{7, 4};
        constexpr Field crm{3, 4};
        constexpr Field op2{0, 3};
        constexpr std::uint32_t first_op1_of_el2 = 4;
        const auto part = [encoding](Field field) { return static_cast<std::uint8_t>(field.get(encoding)); };
        const RegisterInfo info{
            .crn = part(crn),
            .crm = part(crm),
            .op0 = part(op0),
            .op1 = part(op1),
            .op2 = part(op2),
            .access = part(op1) >= first_op1_of_el2 ? from_el2 : from_el1,
            .read = [](const std::byte* state, const RegisterInfo* self) { return read(state, self->own_encoding()); },
            .write = [](const std::byte* state, const RegisterInfo* self,
                        std::uint64_t value) { write(state, self->own_encoding(), value); }};
        for (int number = 0; cpu_(number) != nullptr; ++number) {
            define_register_(cpu_(number), &info, encoding);
        }
    }

    /// QEMU wants its big lock for this, which only the CPU's next pause is sure to have.
    void drive_interrupt(unsigned cpu, bool level) {
        constexpr unsigned shared_interrupts = 256;
        constexpr unsigned private_interrupts = 32;
        const auto input = static_cast<int>(shared_interrupts + cpu * private_interrupts + trbe_interrupt);
        Line& line = lines_[cpu];
        line = {this, line.input != nullptr ? line.input : input_of_(find_object_("", "arm-gicv3", nullptr), input),
                level};
        run_on_cpu_(
            cpu_(static_cast<int>(cpu)),
            [](void* /*cpu*/, Line* due) { due->owner->set_line_(due->input, due->level ? 1 : 0); }, &line);
    }

    /// Whether a CPU's state is laid out as translation_of() believes.
    static bool knows_layout_of(const std::byte* state) {
        constexpr std::size_t counter_frequency = 1368;
        return word_at(state, counter_frequency) == counter_clock.count();
    }
    static TranslationControls translation_of(const std::byte* state, bool is_at_el2) {
        // Each is an array by level.
        constexpr std::size_t low_tables = 776;
        constexpr std::size_t high_tables = 808;
        constexpr std::size_t control = 856;
        const std::size_t level = (is_at_el2 ? 2 : 1) * sizeof(std::uint64_t);
        return {word_at(state, low_tables + level), word_at(state, high_tables + level),
                word_at(state, control + level)};
    }

private:
    static constexpr std::uint32_t from_el1 = 0xFC;
    static constexpr std::uint32_t from_el2 = 0xF0;

    /// QEMU's ARMCPRegInfo.
    struct RegisterInfo {
        const char* name = "TRACEFAB";
        std::uint8_t coprocessor = 0;
        std::uint8_t crn = 0;
        std::uint8_t crm = 0;
        std::uint8_t op0 = 0;
        std::uint8_t op1 = 0;
        std::uint8_t op2 = 0;
        std::uint32_t is_aarch64 = 1;
        /// It replaces another, has no state of QEMU's, acts as a device does, and is hidden from gdb.
        std::uint32_t type = 0x8780;
        std::uint32_t access = 0;
        std::uint32_t security = 0;
        std::uintptr_t encoding = 0;  ///< QEMU keeps it for us.
        std::array<std::uint64_t, 5> unused{};
        std::uint64_t (*read)(const std::byte*, const RegisterInfo*) = nullptr;
        void (*write)(const std::byte*, const RegisterInfo*, std::uint64_t) = nullptr;
        std::array<std::uint64_t, 8> also_unused{};

        std::uint16_t own_encoding() const { return static_cast<std::uint16_t>(encoding); }
    };
    struct Line {
        Cores* owner = nullptr;
        void* input = nullptr;
        bool level = false;
    };

    static std::uint64_t word_at(const std::byte* state, std::size_t offset) {
        std::uint64_t word = 0;
        std::memcpy(&word, state + offset, sizeof word);
        return word;
    }

    void* (*cpu_)(int) = nullptr;
    void (*define_register_)(void*, const RegisterInfo*, std::uintptr_t) = nullptr;
    void* (*find_object_)(const char*, const char*, bool*) = nullptr;
    void* (*input_of_)(void*, int) = nullptr;
    void (*set_line_)(void*, int) = nullptr;
    void (*run_on_cpu_)(void*, void (*)(void*, Line*), Line*) = nullptr;

    std::array<Line, most_guest_cpus> lines_;
};

}  // namespace tracefab::qemu
