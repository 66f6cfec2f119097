// An ETF that runs as a hardware FIFO: beats are formatted into a RAM, and unformatted on the way out.
`include "atb.vh"

module etf_fifo (
    input clk,
    input resetn,
    input [9:0] capacity,    // In frames, up to 512, so that one build stands for ETFs of several sizes.
    input [4:0] sync_period, // PSCR.

    input in_atvalid,
    output in_atready,
    input [`BEAT] in_beat,
    output in_afvalid,
    input in_afready,
    output reg in_syncreq,

    output out_atvalid,
    input out_atready,
    output [`BEAT] out_beat,
    input out_afvalid,
    output out_afready,
    input out_syncreq
);
    `include "formatter.vh"
    localparam [1:0] IDLE = 0, ASKING = 1, EMPTYING = 2;

    // One ring holds the frame being sent, then the RAM's frames, then those that wait for room.
    reg [127:0] ring[0:1023];
    reg [9:0] made, sent;
    reg [23:0] stored;

    reg [3:0] out_from;
    reg [6:0] out_id;
    wire [3:0] next_from;
    wire [6:0] next_id;
    wire is_last;

    assign out_atvalid = sent != made;
    wire transfer = out_atvalid && out_atready;
    wire [9:0] next_sent = sent + {9'b0, transfer && is_last};

    unformatter unpack (
        .enable(out_atvalid), .frame(ring[sent]), .from(out_from), .id(out_id),
        .beat(out_beat), .next_from(next_from), .next_id(next_id), .is_last(is_last)
    );

    wire [9:0] room_ends = sent + {9'b0, out_atvalid} + capacity;
    wire has_waiting_frames = made - sent > {9'b0, out_atvalid} + capacity;

    reg [127:0] open_frame;
    reg [3:0] open_slots;
    reg [6:0] open_id;
    reg [3:0] frames_since_id;

    reg [1:0] flush;
    reg [9:0] flush_ends;

    wire valid, flushed, last_to_flush;
    wire [`BEAT] front;
    wire pop = valid && !has_waiting_frames;
    wire start_flush = flush == IDLE && out_afvalid;
    wire input_flushed = flush == ASKING && (flushed || (last_to_flush && pop));

    assign out_afready = flush == EMPTYING && next_sent == flush_ends;

    atb_input slice (
        .clk(clk), .resetn(resetn),
        .atvalid(in_atvalid), .atready(in_atready), .beat(in_beat), .afvalid(in_afvalid), .afready(in_afready),
        .valid(valid), .front(front), .pop(pop),
        .request_flush(start_flush), .flushed(flushed), .last_to_flush(last_to_flush)
    );

    always @(posedge clk) begin : step
        reg [127:0] frame, full_frame;
        reg [3:0] at, age;
        reg [6:0] id;
        reg is_full;
        reg [9:0] frames, newly_stored;
        reg [23:0] next_stored;

        frames = made;
        if (pop || input_flushed) begin
            frame = open_frame;
            {is_full, full_frame} = 0;
            at = open_slots;
            id = open_id;
            age = frames_since_id;
            if (pop) add_beat(front, frame, at, id, age, is_full, full_frame);
            if (is_full) begin
                ring[frames] <= full_frame;
                frames = frames + 1;
            end
            if (input_flushed && at != 0 && id != PADDING_ID) begin
                pad(frame, at, id, full_frame);
                ring[frames] <= full_frame;
                frames = frames + 1;
            end
            open_frame <= frame;
            open_slots <= at;
            open_id <= id;
            frames_since_id <= age;
            made <= frames;
        end

        in_syncreq <= out_syncreq;
        if (frames != stored[9:0]) begin
            newly_stored = frames - stored[9:0];
            if (newly_stored > room_ends - stored[9:0]) newly_stored = room_ends - stored[9:0];
            next_stored = stored + {14'b0, newly_stored};
            stored <= next_stored;
            if (sync_period != 0 && (stored ^ next_stored) >> (sync_period - 4) != 0) in_syncreq <= 1;
        end

        if (transfer) begin
            out_from <= is_last ? 0 : next_from;
            out_id <= next_id;
            sent <= next_sent;
        end

        if (out_afready) flush <= IDLE;
        else if (start_flush) flush <= ASKING;
        else if (input_flushed) {flush, flush_ends} <= {EMPTYING, frames};

        if (!resetn) begin
            {made, sent, stored, out_from, out_id, in_syncreq} <= 0;
            {open_frame, open_slots, frames_since_id} <= 0;
            open_id <= PADDING_ID;
            flush <= IDLE;
        end
    end
endmodule
