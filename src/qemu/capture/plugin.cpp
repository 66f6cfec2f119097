// Reports what each task of a qemu-user guest runs. It writes no file.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <cstdlib>

#include "qemu/capture/call_reports.hpp"
#include "qemu/capture/hide_vdso.hpp"
#include "qemu/capture/last_words.hpp"
#include "qemu/capture/plugin_state.hpp"
#include "qemu/plugin_api.hpp"

namespace tracefab::qemu {
namespace {

/// All that the start of a translation can need beyond its ID.
[[gnu::noinline]] void enter_with_care(const Translation& translation) {
    if (!task.writer.is_attached()) {
        begin_thread();
    }
    if (const std::uint32_t not_started = task.writer.ring().not_started.load(std::memory_order_relaxed)) {
        task.writer.send(StoppedEarly{not_started});
    }
    if (task.unreported >= Progress::period) {
        report_instructions();
        task.writer.send(Progress{});
    }
    task.unreported += translation.instructions;
    const Word id = task.known.find(translation.serial);
    const bool is_new = id == KnownTranslations::unknown;
    const SignalSet handles =
        process.handlers.may_start_at(translation.start) ? process.handlers.handled_at(translation.start) : 0;
    if (is_new || handles != 0) {
        task.writer.enter({translation.start, is_new ? task.known.add(translation.serial, process.first_serial) : id,
                           translation.instructions, handles},
                          translation.code, translation.after_first_doubt);
    } else {
        task.writer.enter(id, translation.after_first_doubt);
    }
}

void on_first_instruction(unsigned /*vcpu*/, void* user) {
    const auto& translation = *static_cast<const Translation*>(user);
    const Word id = task.known.find(translation.serial);
    if (id == KnownTranslations::unknown || task.unreported >= Progress::period ||
        task.writer.ring().not_started.load(std::memory_order_relaxed) != 0 ||
        process.handlers.may_start_at(translation.start)) [[unlikely]] {
        return enter_with_care(translation);
    }
    task.unreported += translation.instructions;
    task.writer.enter(id, translation.after_first_doubt);
}

/// The instruction before this one could have failed. `user` is the count of those after the next that can.
void on_doubt_passed(unsigned /*vcpu*/, void* user) {
    const auto count = static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(user));
    task.writer.ring().not_started.store(count, std::memory_order_relaxed);
}

/// A callback costs more than most instructions do, so there is none between those that are sure to run.
void watch_instructions(TranslationBlock* block, Translation& translation) {
    std::uintptr_t after_doubt = 0;
    for (std::uint32_t next = translation.instructions - 1; next > 0; --next) {
        std::uint32_t opcode = 0;
        copy_code(qemu_plugin_tb_get_insn(block, next - 1), &opcode, sizeof(opcode));
        if (!process.is_sure(opcode)) {
            qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, next), on_doubt_passed,
                                                   reads_no_registers, std::bit_cast<void*>(after_doubt));
            after_doubt = translation.instructions - next;
        }
    }
    translation.after_first_doubt = static_cast<std::uint32_t>(after_doubt);
    qemu_plugin_register_vcpu_insn_exec_cb(qemu_plugin_tb_get_insn(block, 0), on_first_instruction, reads_no_registers,
                                           &translation);
}

/// QEMU translates for one thread at a time.
void on_translation(TranslationBlock* block) {
    const std::size_t count = qemu_plugin_tb_n_insns(block);
    if (count == 0) {
        return;
    }
    GuestInstruction* const first = qemu_plugin_tb_get_insn(block, 0);
    const Address start{qemu_plugin_insn_vaddr(first)};
    if (process.translations == nullptr) {
        process.translations = new std::deque<Translation>;
        process.memory.base = reinterpret_cast<std::uintptr_t>(qemu_plugin_insn_haddr(first)) - raw(start);
        if (process.board->qemu_has_vdso) {
            hide_vdso();
        }
        task.writer.send(Loaded{Address{qemu_plugin_start_code()}, start});
    }
    Translation& translation = process.translations->emplace_back(
        Translation{start, process.first_serial + process.translations->size(), static_cast<std::uint32_t>(count)});
    for (std::size_t index = 0; index < count; ++index) {
        GuestInstruction* const instruction = qemu_plugin_tb_get_insn(block, index);
        const std::size_t before = translation.code.size();
        translation.code.resize(before + qemu_plugin_insn_size(instruction));
        copy_code(instruction, &translation.code[before], translation.code.size() - before);
    }
    watch_instructions(block, translation);
}

void on_flush() {
    if (process.translations != nullptr) {
        process.first_serial += process.translations->size();
        process.translations->clear();
    }
}

void on_system_call(unsigned /*vcpu*/, std::int64_t number, std::uint64_t a0, std::uint64_t a1, std::uint64_t a2,
                    std::uint64_t a3, std::uint64_t a4, std::uint64_t a5, std::uint64_t /*a6*/, std::uint64_t /*a7*/) {
    report_call({static_cast<Call>(number), {a0, a1, a2, a3, a4, a5}});
}

void on_return(unsigned /*vcpu*/, std::int64_t /*number*/, std::int64_t result) {
    report_return(result);
}

}  // namespace

bool install(std::span<char*> arguments) {
    const char* const board = argument_in(arguments, board_argument);
    const char* const ring = argument_in(arguments, ring_argument);
    if (board == nullptr || ring == nullptr) {
        return false;
    }
    const int descriptor = open(board, O_RDWR);
    const auto size = static_cast<std::size_t>(lseek(descriptor, 0, SEEK_END));
    void* const memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_NORESERVE, descriptor, 0);
    close(descriptor);  // The guest gets the descriptors that it would have had without us.
    process.board = static_cast<Board*>(memory);
    if (memory == MAP_FAILED || size != Board::size_with(process.board->ring_count)) {
        return false;
    }
    process.is_sure = sure_test_for(target_name());
    task.writer.attach(*process.board, std::atoi(ring));
    listen_for_last_words();
    watch_translations<on_translation>();
    watch_flushes<on_flush>();
    watch_system_calls<on_system_call, on_return>();
    return true;
}

}  // namespace tracefab::qemu
