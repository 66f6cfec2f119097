#include "software/guest/register_window.hpp"

#include <algorithm>
#include <cstring>

#include "qemu/guest/wire.hpp"
#include "tracefab/base/payload.hpp"
#include "tracefab/system/apb_bus.hpp"

namespace tracefab::guest {

Address guest_address_of(const PlatformDescription& platform, const ComponentDescription& component) {
    return qemu::guest_ram_base + qemu::window_offset + platform.index_of(component) * RegisterFile::page_size;
}

Address guest_stimulus_of(const PlatformDescription& platform, const ComponentDescription& stm) {
    const std::vector<const ComponentDescription*> all = platform.with_role(Role::SystemSource);
    return qemu::stimulus_base +
           static_cast<std::uint64_t>(std::ranges::find(all, &stm) - all.begin()) * qemu::stimulus_size;
}

RegisterWindow::RegisterWindow(const Platform& platform, std::span<std::uint8_t> image)
    : bus_(platform.apb()), image_(image) {
    for (const ComponentDescription& component : platform.description().components) {
        Page& page = pages_.emplace_back();
        // To publish what Linux is not told of would only slow each access.
        if (!component.base || component.type->binding.compatibles.empty()) {
            continue;
        }
        Component& module = *platform.components()[pages_.size() - 1];
        page = {*component.base, &module, module.registers()};
        for (const RegisterFile::Hooks& hooks : page.registers->declared()) {
            const Register& each = hooks.declaration();
            for (std::uint32_t byte = 0; byte < each.count * each.bytes; byte += sizeof(std::uint32_t)) {
                page.offsets.push_back(each.offset + byte);
            }
        }
    }
}

void RegisterWindow::publish() {
    bus_.settle();
    for (std::size_t page = 0; page < pages_.size(); ++page) {
        for (const std::uint32_t offset : pages_[page].offsets) {
            publish_word(page, offset);
        }
    }
}

void RegisterWindow::publish_word(std::size_t page, std::uint32_t offset) {
    const std::uint32_t value = pages_[page].registers->peek(offset);
    std::uint8_t* word = &image_[page * RegisterFile::page_size + offset];
    // A store would take the cache line from the core that runs QEMU.
    if (std::memcmp(word, &value, sizeof(value)) != 0) {
        std::memcpy(word, &value, sizeof(value));
    }
}

Time RegisterWindow::replay(CpuId cpu, std::uint32_t offset, unsigned bytes, std::optional<std::uint64_t> stored) {
    const std::size_t page = offset / RegisterFile::page_size;
    const std::uint32_t in_page = offset % RegisterFile::page_size;
    if (page >= pages_.size() || pages_[page].registers == nullptr || bytes > sizeof(std::uint64_t) ||
        offset % bytes != 0) {
        return {};
    }
    std::uint64_t value = stored.value_or(0);
    tlm::tlm_generic_payload access;
    prepare(access, stored ? tlm::TLM_WRITE_COMMAND : tlm::TLM_READ_COMMAND, pages_[page].base + in_page,
            {reinterpret_cast<std::uint8_t*>(&value), bytes});
    bus_.transport_at_once(static_cast<int>(raw(cpu)), access);
    if (!access.is_response_ok() && pages_[page].module->is_off() && aborted_at_.empty()) {
        aborted_at_ = pages_[page].module->name();
    }
    // publish() does not cover an offset that has no register.
    for (std::uint32_t done = 0; stored && done < bytes; done += sizeof(std::uint32_t)) {
        publish_word(page, static_cast<std::uint32_t>(round_down(in_page, sizeof(std::uint32_t))) + done);
    }
    return bus_.access_time(bytes);
}

}  // namespace tracefab::guest
