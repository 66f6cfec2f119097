#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "host/temporary_file.hpp"

namespace tracefab {

/// One for all lists, since a run can have more of them than a process may have files. Only one thread may use it.
std::shared_ptr<TemporaryFile> file_for_spills();

/// A list that takes hardly any more memory as it grows: all but its last page wait in a temporary file.
/// It is fastest when read in order. A failure of that file is an InputError.
template <class Item>
class SpilledList {
public:
    static constexpr std::size_t page_length = 256;

    class Iterator {
    public:
        using value_type = Item;
        using difference_type = std::ptrdiff_t;

        Iterator() = default;
        Iterator(const SpilledList& list, std::size_t index) : list_(&list), index_(index) {}

        Item operator*() const { return (*list_)[index_]; }
        Iterator& operator++() {
            ++index_;
            return *this;
        }
        Iterator operator++(int) { return {*list_, index_++}; }
        bool operator==(const Iterator&) const = default;

    private:
        const SpilledList* list_ = nullptr;
        std::size_t index_ = 0;
    };

    void push_back(const Item& item) {
        static_assert(std::is_trivially_copyable_v<Item>);
        if (last_.size() == page_length) {
            if (!file_) {
                file_ = file_for_spills();
            }
            places_.push_back(file_->append(std::as_bytes(std::span(last_))));
            last_.clear();
        }
        last_.push_back(item);
    }

    bool empty() const { return last_.empty(); }
    std::size_t size() const { return places_.size() * page_length + last_.size(); }
    Item& back() { return last_.back(); }
    Item operator[](std::size_t index) const { return page(index / page_length)[index % page_length]; }
    Iterator begin() const { return {*this, 0}; }
    Iterator end() const { return {*this, size()}; }

    /// It is valid until the list is next used.
    std::span<const Item> page(std::size_t number) const {
        if (number == places_.size()) {
            return last_;
        }
        if (loaded_number_ != number) {
            loaded_.resize(page_length);
            file_->read(places_[number], std::as_writable_bytes(std::span(loaded_)));
            loaded_number_ = number;
        }
        return loaded_;
    }

private:
    std::shared_ptr<TemporaryFile> file_;
    std::vector<off_t> places_;  ///< Of the pages in the file.
    std::vector<Item> last_;
    mutable std::vector<Item> loaded_;
    mutable std::optional<std::size_t> loaded_number_;
};

}  // namespace tracefab
