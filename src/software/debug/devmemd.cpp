#include "software/debug/devmemd.hpp"

#include <fmt/core.h>

#include <bit>

namespace tracefab::debug {
namespace {

constexpr std::uint64_t page_size = 4 * kibibyte;

}  // namespace

struct Devmemd::Request {
    static constexpr std::size_t wire_size = 24;

    explicit Request(ByteView wire)
        : sequence(get_le<std::uint16_t>(wire)),
          length(wire[2]),
          operation(static_cast<Operation>(wire[3])),
          bytes(wire[4]),
          address(Address{get_le<std::uint64_t>(wire.subspan(8))}),
          data(get_le<std::uint64_t>(wire.subspan(16))) {}

    std::uint16_t sequence;
    std::uint8_t length;
    Operation operation;
    unsigned bytes;
    Address address;
    std::uint64_t data;
};

struct Devmemd::Response {
    static constexpr std::uint8_t wire_size = 16;

    void append_to(Bytes& wire, std::uint16_t sequence) const {
        const std::uint32_t padding = 0;
        put_le(wire, sequence);
        put_le(wire, wire_size);
        put_le(wire, raw(status));
        put_le(wire, padding);
        put_le(wire, data);
    }

    Status status = Status::Done;
    std::uint64_t data = 0;
};

bool Devmemd::take(std::uint8_t byte, Bytes& reply) {
    pending_.push_back(byte);
    if (pending_.size() < Request::wire_size) {
        return true;
    }
    const Request request(pending_);
    pending_.clear();
    if (request.length != Request::wire_size) {
        Response{Status::BadRequest}.append_to(reply, request.sequence);
        throw ProtocolError(
            fmt::format("a request gives its length as {}, and devmemd's is {}", request.length, Request::wire_size));
    }
    target_.pass(request_time_);
    serve(request).append_to(reply, request.sequence);
    return request.operation != Operation::Close;
}

Devmemd::Response Devmemd::serve(const Request& request) {
    switch (request.operation) {
        case Operation::Read:
        case Operation::Write: return access(request);
        case Operation::PageSize: return {.data = page_size};
        case Operation::WriteProtect: is_write_protected_ = true; return {};
        case Operation::Nothing:
        case Operation::Close:
        case Operation::LogMore:
        case Operation::ResetLogging: return {};
    }
    return {Status::BadRequest};
}

Devmemd::Response Devmemd::access(const Request& request) {
    if (!std::has_single_bit(request.bytes) || request.bytes > sizeof request.data) {
        return {Status::BadRequest};
    }
    if (raw(request.address) % request.bytes != 0) {
        return {Status::Misaligned};
    }
    const Transfer transfer{Route::System, request.address, request.bytes};
    if (request.operation == Operation::Read) {
        const std::optional<std::uint64_t> value = target_.read(transfer);
        return {value ? Status::Done : Status::BusError, value.value_or(0)};
    }
    if (is_write_protected_) {
        return {Status::WriteProtected};
    }
    return {target_.write(transfer, request.data) ? Status::Done : Status::BusError};
}

}  // namespace tracefab::debug
