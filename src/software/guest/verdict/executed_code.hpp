#pragma once

#include <bitset>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "decode/code_history.hpp"
#include "machine/delivery/session_files.hpp"
#include "qemu/guest/wire.hpp"

namespace tracefab::guest {

/// The code that ran while a tracer was enabled, a page at a time, as QEMU translated it.
class ExecutedCode {
public:
    using PageNumber = std::uint32_t;
    /// Counts the times that a tracer was enabled.
    using Epoch = std::uint32_t;

    struct Use {
        TaskId task{};
        Address start{};
        std::uint32_t count = 0;
        PageNumber page = 0;
    };
    /// One task's pages, for as long as none replaces another.
    struct OfTask {
        TaskId task{};
        std::map<Address, PageNumber> pages;
        std::shared_ptr<CodeMap> mappings = std::make_shared<CodeMap>();  ///< Empty until identify().
    };
    /// What one file's trace ran.
    struct Selection {
        std::set<const OfTask*> tasks;
        std::set<Epoch> kernel_epochs;
    };

    class Doubts;

    void add_word(std::uint64_t word) { put_le(contents_, word); }
    /// Whether the task has had other code at that address.
    bool would_replace(const Use& use) const;
    void note(const Use& use);
    bool knows(TaskId task) const { return latest_.contains(task); }
    const OfTask& of_task(TaskId task) { return latest(task); }
    Epoch begin_epoch() { return ++epoch_; }

    /// Finds the pages of user code in the guest's files, whose symbols then name their functions.
    void identify(const std::map<std::string, std::filesystem::path>& guest_files);
    /// Names the kernel's functions too.
    void add_kernel(std::span<const Mapping> kcore);

    /// For one address space that holds it all. They clash where different code has run.
    std::vector<Mapping> mappings_of(const Selection& ran) const;

private:
    static constexpr std::size_t words_in_page = qemu::code_page_size / sizeof(std::uint32_t);

    struct Page {
        std::bitset<words_in_page> ran;
        Mapping image;  ///< Where it lies in a file, if it does. It has no address.
    };
    struct Lifetime {
        Epoch first = 0;
        Epoch last = 0;

        bool meets(const std::set<Epoch>& epochs) const {
            return !epochs.empty() && first <= *epochs.rbegin() && last >= *epochs.begin();
        }
    };

    OfTask& latest(TaskId task);
    ByteView content_of(PageNumber number) const;
    /// Whether `code`, which begins where the page does, has every instruction of it that ran.
    bool agrees(PageNumber number, ByteView code) const;

    Bytes contents_;
    std::vector<Page> pages_;
    std::deque<OfTask> tasks_;
    std::map<TaskId, OfTask*> latest_;
    std::map<std::pair<Address, PageNumber>, Lifetime> kernel_;
    Epoch epoch_ = 0;
};

/// Why a decoder that has only one file's history may not follow some trace.
class ExecutedCode::Doubts {
public:
    Doubts(const ExecutedCode& code, const decode::CodeHistory& history);
    CodeDoubt about(const Selection& ran);

private:
    CodeDoubt about(const OfTask& task) const;
    CodeDoubt about(Address address, PageNumber number, std::span<const AddressSpace* const> spaces) const;

    const ExecutedCode& code_;
    const decode::CodeHistory& history_;
    std::vector<Lifetime> unknown_in_kernel_;
    std::map<const OfTask*, CodeDoubt> of_task_;
};

}  // namespace tracefab::guest
