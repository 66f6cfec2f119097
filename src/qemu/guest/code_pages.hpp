// Gives the model the code that a guest runs while it is traced, each page's content once.
#pragma once

#include <cstring>
#include <map>
#include <string_view>
#include <utility>

#include "qemu/guest/news.hpp"

namespace tracefab::qemu {

class CodePages {
public:
    /// Code as it lay at one address.
    struct Page {
        std::uint32_t number = 0;
        std::uint32_t last_user = 0;  ///< For whom the model was last told of it.
    };
    /// Where a block's code is.
    struct Place {
        const std::uint8_t* code = nullptr;  ///< In QEMU's own mapping of the RAM.
        Page* page = nullptr;                ///< Looked up when it is first traced.
    };

    explicit CodePages(NewsWriter& news) : news_(news) {}

    /// `user` is a task, or for the kernel a count of the tracers' enables.
    void note_use(const News& block, Place& place, std::uint32_t user, unsigned cpu) {
        if (place.page == nullptr || place.page->last_user != user) [[unlikely]] {
            put_use(block, place, user, cpu);
        }
    }

private:
    [[gnu::noinline]] void put_use(const News& block, Place& place, std::uint32_t user, unsigned cpu) {
        if (place.code != nullptr) {
            place.page = place.page != nullptr ? place.page : &page_at(block.value, place.code, cpu);
            place.page->last_user = user;
            news_.put({block.value, place.page->number, block.count, News::Kind::Code}, cpu);
        }
    }

    Page& page_at(std::uint64_t address, const std::uint8_t* code, unsigned cpu) {
        const std::uint64_t lead = address % code_page_size;
        const std::string_view content(reinterpret_cast<const char*>(code - lead), code_page_size);
        const auto [known, is_new] = numbers_.try_emplace(std::hash<std::string_view>{}(content), numbers_.size());
        for (std::size_t done = 0; is_new && done < content.size(); done += sizeof(std::uint64_t)) {
            News word{.kind = News::Kind::CodeWord};
            std::memcpy(&word.value, &content[done], sizeof(word.value));
            news_.put(word, cpu);
        }
        return pages_.try_emplace({address - lead, known->second}, Page{known->second}).first->second;
    }

    NewsWriter& news_;
    std::map<std::size_t, std::uint32_t> numbers_;                   ///< By the hash of their content.
    std::map<std::pair<std::uint64_t, std::uint32_t>, Page> pages_;  ///< By address and number.
};

}  // namespace tracefab::qemu
