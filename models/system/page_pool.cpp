#include "tracefab/system/page_pool.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <new>

namespace tracefab {

PagePool::~PagePool() {
    for (std::uint8_t* block : blocks_) {
        munmap(block, block_pages * page_size);
    }
}

PagePool::Page PagePool::take() {
    const auto give_back = [this](std::uint8_t* page) { returned_.push_back(page); };
    if (!returned_.empty()) {
        std::uint8_t* page = returned_.back();
        returned_.pop_back();
        std::fill_n(page, page_size, 0);
        return {page, give_back};
    }
    if (untouched_ == 0) {
        void* block = mmap(nullptr, block_pages * page_size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
        if (block == MAP_FAILED) {
            throw std::bad_alloc();
        }
        blocks_.push_back(static_cast<std::uint8_t*>(block));
        untouched_ = block_pages;
    }
    return {blocks_.back() + (block_pages - untouched_--) * page_size, give_back};
}

}  // namespace tracefab
