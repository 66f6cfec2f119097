#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

namespace tracefab {

/// A queue whose items lie in a row, so that loops can read and write them in place.
template <class Item>
class RowQueue {
public:
    RowQueue() = default;
    ~RowQueue() = default;
    RowQueue(RowQueue&&) noexcept = default;
    RowQueue& operator=(RowQueue&&) noexcept = default;

    bool empty() const { return head_ == tail_; }
    std::size_t size() const { return tail_ - head_; }
    Item* begin() const { return head_; }
    Item* end() const { return tail_; }
    Item& front() const { return *head_; }
    Item& back() const { return tail_[-1]; }
    Item& operator[](std::size_t index) const { return head_[index]; }
    std::span<Item> first(std::size_t count) const { return {head_, count}; }

    /// The place for up to `count` more items, which extend_to() then takes in. It may move the others.
    Item* room(std::size_t count) {
        if (static_cast<std::size_t>(limit_ - tail_) < count) [[unlikely]] {
            make_room(count);
        }
        return tail_;
    }
    void extend_to(Item* end) { tail_ = end; }
    void push(const Item& item) {
        *room(1) = item;
        ++tail_;
    }
    void push_all(std::span<const Item> items) { tail_ = std::copy(items.begin(), items.end(), room(items.size())); }

    void pop(std::size_t count = 1) { head_ += count; }
    void clear() { head_ = tail_ = storage_.data(); }

private:
    [[gnu::noinline]] void make_room(std::size_t count) {
        constexpr std::size_t least_slack = std::max<std::size_t>(8, 512 / sizeof(Item));
        const std::size_t live = size();
        if (head_ != storage_.data()) {
            std::copy(head_, tail_, storage_.data());
        }
        storage_.resize(std::max(storage_.size(), 2 * (live + count) + least_slack));
        head_ = storage_.data();
        tail_ = head_ + live;
        limit_ = head_ + storage_.size();
    }

    Item* head_ = nullptr;
    Item* tail_ = nullptr;
    Item* limit_ = nullptr;
    std::vector<Item> storage_;
};

}  // namespace tracefab
