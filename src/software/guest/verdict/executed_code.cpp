#include "software/guest/verdict/executed_code.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <unordered_map>

#include "files/elf/elf.hpp"
#include "qemu/guest/arm64_patterns.hpp"

namespace tracefab::guest {
namespace {

using qemu::code_page_size;

Address page_at(Address address) {
    return Address{round_down(raw(address), code_page_size)};
}

std::string_view as_key(ByteView page) {
    return {reinterpret_cast<const char*>(page.data()), page.size()};
}

/// The pages between two of one file lie in it too, so one mapping serves for them all.
void append_page(std::vector<Mapping>& mappings, const Mapping& page) {
    Mapping* last = mappings.empty() ? nullptr : &mappings.back();
    if (last != nullptr && last->file == page.file && page.start > last->start &&
        page.start - last->start == page.file_offset - last->file_offset) {
        last->size = page.start - last->start + page.size;
    } else {
        mappings.push_back(page);
    }
}

}  // namespace

ExecutedCode::OfTask& ExecutedCode::latest(TaskId task) {
    OfTask*& known = latest_[task];
    return known != nullptr ? *known : *(known = &tasks_.emplace_back(OfTask{task}));
}

bool ExecutedCode::would_replace(const Use& use) const {
    const auto task = latest_.find(use.task);
    if (task == latest_.end()) {
        return false;
    }
    const auto page = task->second->pages.find(page_at(use.start));
    return page != task->second->pages.end() && page->second != use.page;
}

void ExecutedCode::note(const Use& use) {
    pages_.resize(contents_.size() / code_page_size);
    const std::size_t first = raw(use.start) % code_page_size / sizeof(std::uint32_t);
    for (std::size_t word = first; word < std::min(first + use.count, words_in_page); ++word) {
        pages_.at(use.page).ran.set(word);
    }
    if (qemu::arm64::is_kernel_address(raw(use.start))) {
        kernel_.try_emplace({page_at(use.start), use.page}, Lifetime{epoch_}).first->second.last = epoch_;
        return;
    }
    if (would_replace(use)) {
        latest_[use.task] = &tasks_.emplace_back(OfTask{use.task, latest(use.task).pages});
    }
    latest(use.task).pages[page_at(use.start)] = use.page;
}

ByteView ExecutedCode::content_of(PageNumber number) const {
    return ByteView(contents_).subspan(number * code_page_size, code_page_size);
}

bool ExecutedCode::agrees(PageNumber number, ByteView code) const {
    constexpr std::size_t word_size = sizeof(std::uint32_t);
    const ByteView own = content_of(number);
    if (code.size() >= own.size() && std::ranges::equal(own, code.first(own.size()))) {
        return true;
    }
    for (std::size_t at = 0; at < own.size(); at += word_size) {
        if (pages_[number].ran[at / word_size] &&
            (at + word_size > code.size() || std::memcmp(&own[at], &code[at], word_size) != 0)) {
            return false;
        }
    }
    return true;
}

void ExecutedCode::identify(const std::map<std::string, std::filesystem::path>& guest_files) {
    std::unordered_map<std::string_view, PageNumber> unknown;
    for (const OfTask& task : tasks_) {
        for (const auto& [address, number] : task.pages) {
            unknown.emplace(as_key(content_of(number)), number);
        }
    }
    for (const auto& [name, file] : guest_files) {
        if (unknown.empty() || !is_elf_file(file) || name.ends_with("kcore_dir/kcore")) {
            continue;
        }
        const auto image = std::make_shared<Bytes>(read_whole_file(file));
        image->resize(round_up(image->size(), code_page_size));
        for (std::size_t offset = 0; offset < image->size(); offset += code_page_size) {
            if (const auto page = unknown.extract(as_key(ByteView(*image).subspan(offset, code_page_size)))) {
                pages_[page.mapped()].image = {{}, code_page_size, offset, "/" + name, image};
            }
        }
    }
    for (OfTask& task : tasks_) {
        for (const auto& [address, number] : task.pages) {
            if (Mapping page = pages_[number].image; page.file) {
                page.start = address;
                append_page(*task.mappings, page);
            }
        }
    }
}

void ExecutedCode::add_kernel(std::span<const Mapping> kcore) {
    for (OfTask& task : tasks_) {
        task.mappings->insert(task.mappings->end(), kcore.begin(), kcore.end());
    }
}

ExecutedCode::Doubts::Doubts(const ExecutedCode& code, const decode::CodeHistory& history)
    : code_(code), history_(history) {
    for (const auto& [page, lifetime] : code.kernel_) {
        if (about(page.first, page.second, std::array{&history.kernel()}) != CodeDoubt::None) {
            unknown_in_kernel_.push_back(lifetime);
        }
    }
}

CodeDoubt ExecutedCode::Doubts::about(const Selection& ran) {
    const auto has_run = [&ran](const Lifetime& page) { return page.meets(ran.kernel_epochs); };
    CodeDoubt doubt = !ran.kernel_epochs.empty() && std::ranges::any_of(unknown_in_kernel_, has_run)
                          ? CodeDoubt::NoImage
                          : CodeDoubt::None;
    for (const OfTask* task : ran.tasks) {
        const auto [known, is_new] = of_task_.try_emplace(task);
        if (is_new) {
            known->second = about(*task);
        }
        doubt = std::max(doubt, known->second);
    }
    return doubt;
}

CodeDoubt ExecutedCode::Doubts::about(const OfTask& task) const {
    const std::vector<const AddressSpace*> spaces = history_.spaces_of(task.task);
    CodeDoubt doubt = CodeDoubt::None;
    for (const auto& [address, number] : task.pages) {
        doubt = std::max(doubt, about(address, number, spaces));
    }
    return doubt;
}

CodeDoubt ExecutedCode::Doubts::about(Address address, PageNumber number,
                                      std::span<const AddressSpace* const> spaces) const {
    const auto has_some = [address](const AddressSpace* space) { return !space->bytes_at(address).empty(); };
    const auto has_same = [&](const AddressSpace* space) { return code_.agrees(number, space->bytes_at(address)); };
    const auto same = std::ranges::count_if(spaces, has_same);
    if (same == 0) {
        return CodeDoubt::NoImage;
    }
    return same != std::ranges::count_if(spaces, has_some) ? CodeDoubt::Ambiguous : CodeDoubt::None;
}

std::vector<Mapping> ExecutedCode::mappings_of(const Selection& ran) const {
    std::set<std::pair<Address, PageNumber>> pages;
    for (const auto& [page, lifetime] : kernel_) {
        if (lifetime.meets(ran.kernel_epochs)) {
            pages.insert(page);
        }
    }
    for (const OfTask* task : ran.tasks) {
        pages.insert(task->pages.begin(), task->pages.end());
    }
    std::vector<Mapping> mappings;
    const auto loose = std::make_shared<Bytes>();
    for (const auto& [address, number] : pages) {
        Mapping page = pages_[number].image;
        const Mapping* last = mappings.empty() ? nullptr : &mappings.back();
        if (!page.file) {
            // The kernel patches its code, mostly where it does not run.
            if (last != nullptr && last->file == loose && last->start + last->size == address + code_page_size &&
                agrees(number, ByteView(*loose).last(code_page_size))) {
                continue;
            }
            page = {{}, code_page_size, loose->size(), "[executed]", loose};
            const ByteView content = content_of(number);
            loose->insert(loose->end(), content.begin(), content.end());
        }
        page.start = address;
        append_page(mappings, page);
    }
    return mappings;
}

}  // namespace tracefab::guest
