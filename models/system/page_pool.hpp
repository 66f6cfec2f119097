#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tracefab {

/// Pages of the host's memory. It maps many at a time, which costs less than a fault for each, and uses them again.
class PagePool {
public:
    static constexpr std::size_t page_size = 4096;
    /// It returns to the pool with its last owner, which the pool must outlive.
    using Page = std::shared_ptr<std::uint8_t>;

    PagePool() = default;
    PagePool(const PagePool&) = delete;
    PagePool& operator=(const PagePool&) = delete;
    ~PagePool();

    /// A page of zeros.
    Page take();
    std::size_t pages_in_use() const { return blocks_.size() * block_pages - untouched_ - returned_.size(); }

private:
    static constexpr std::size_t block_pages = 64;

    std::vector<std::uint8_t*> blocks_;
    std::size_t untouched_ = 0;  ///< Pages at the end of the last block.
    std::vector<std::uint8_t*> returned_;
};

}  // namespace tracefab
