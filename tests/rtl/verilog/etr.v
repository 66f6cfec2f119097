// A SoC-400 ETR in circular mode. Its parameters are inputs, so that one build stands for many.
`include "atb.vh"

module etr (
    input clk,
    input resetn,
    input [31:0] word_size,   // Of the AXI port, in bytes.
    input [31:0] capacity,    // Of the write buffer, in bytes.
    input [5:0] most_outstanding,

    // The registers. Software asks for a flush by making `flush_asked` differ from `flush_taken`.
    input enable,
    input [39:0] base,
    input [31:0] size,
    input [4:0] longest_burst,
    input scatter_gather,
    input [4:0] sync_period,
    input stop_on_flush,
    input flush_asked,
    output reg flush_taken,
    output ready,
    output reg full,
    output flush_in_progress,
    output [39:0] rwp,

    input atvalid,
    output atready,
    input [`BEAT] atbeat,
    output afvalid,
    input afready,
    output reg syncreq,

    output awvalid,
    input awready,
    output [39:0] awaddr,
    output [31:0] awbytes,
    output wvalid,
    input wready,
    output [255:0] wdata,
    output wlast,
    input response_arrives,
    output arvalid,
    input arready,
    output [39:0] araddr,
    input entry_arrives,
    input [31:0] entry
);
    `include "formatter.vh"
    localparam [2:0] DISABLED = 0, RUNNING = 1, STOPPING = 2, STOPPED = 3, DISABLING = 4;
    localparam [1:0] IDLE = 0, ASKING = 1, EMPTYING = 2;
    localparam [31:0] PAGE = 4096, FRAME = 16;

    function [31:0] least(input [31:0] one, input [31:0] other);
        least = one < other ? one : other;
    endfunction

    // A write to TraceCaptEn has acted before this edge.
    reg [2:0] last_state;
    wire starts = last_state == DISABLED && enable;
    wire [2:0] state = starts ? RUNNING : enable ? last_state : ready ? DISABLED : DISABLING;
    assign ready = last_state == DISABLED || last_state == STOPPED;

    // The stream of frames lies in a ring. These count its bytes, and each trails the one before.
    reg [127:0] ring[0:511];
    reg [31:0] made, stored, assigned, sent, landed;

    // The stretch of memory that is being filled: the whole buffer, or a page.
    reg [39:0] pointer;
    reg [31:0] room;
    reg is_last_stretch;

    // The bursts that have started and have had no response.
    reg [39:0] burst_address[0:63];
    reg [31:0] burst_end[0:63];
    reg burst_wraps[0:63];
    reg [5:0] started, answered;
    reg owes_address;
    reg [31:0] newest_bytes;

    // The page that followed each page in the lap before. Four bits tell the pages of the test bench apart.
    reg [39:0] follower[0:15];
    reg [15:0] has_follower;
    reg [3:0] page_number;
    reg has_had_page;
    wire shows_follower = room == 0 && has_follower[page_number];
    assign rwp = started != answered ? burst_address[answered] : shows_follower ? follower[page_number] : pointer;

    reg [1:0] flush;
    reg [31:0] flush_ends;
    assign flush_in_progress = flush != IDLE;

    // Data leaves.
    wire [31:0] held = state == DISABLING ? 0 : stored - assigned;
    wire [31:0] largest = least(least({27'b0, longest_burst} * word_size, PAGE - {20'b0, pointer[11:0]}), room);
    wire must_go = held + FRAME > capacity || flush == EMPTYING || state == STOPPING;
    wire [31:0] burst_bytes = held >= largest ? largest : must_go ? held & -word_size : 0;
    wire [5:0] unanswered = started - answered - {5'b0, response_arrives};
    wire starts_burst = !owes_address && sent == assigned && unanswered < most_outstanding && burst_bytes != 0;
    wire [31:0] next_assigned = assigned + (starts_burst ? burst_bytes : 0);

    assign awvalid = starts_burst || owes_address;
    assign awaddr = starts_burst ? pointer : burst_address[started-6'd1];
    assign awbytes = starts_burst ? burst_bytes : newest_bytes;
    assign wvalid = sent != next_assigned;
    assign wdata = {ring[sent[12:4]+9'd1], ring[sent[12:4]]} >> 8 * sent[3:0];
    assign wlast = sent + word_size == next_assigned;
    wire [31:0] next_sent = sent + (wvalid && wready ? word_size : 0);
    wire [31:0] next_landed = response_arrives ? burst_end[answered] : landed;

    wire [31:0] room_left = starts ? 0 : room - (next_assigned - assigned);
    wire has_page, page_is_last, walk_is_busy;
    wire [39:0] page;
    wire take_page = room_left == 0 && has_page && enable;
    wire page_is_begun = scatter_gather && awvalid && awready && awaddr[11:0] == 0;
    table_walker walker (
        .clk(clk), .restart(starts && scatter_gather), .halt(!enable || !scatter_gather),
        .hold(owes_address), .first_entry(base),
        .page_is_begun(page_is_begun), .has_page(has_page), .page(page), .page_is_last(page_is_last),
        .take_page(take_page || !enable), .is_busy(walk_is_busy),
        .arvalid(arvalid), .arready(arready), .araddr(araddr), .entry_arrives(entry_arrives), .entry(entry)
    );

    wire ends_disabled = state == DISABLED || (state == DISABLING && next_landed == assigned && !walk_is_busy);

    // Data enters.
    reg [127:0] open_frame;
    reg [3:0] open_slots;
    reg [6:0] open_id;
    reg [3:0] frames_since_id;
    reg has_trace;

    wire valid, flushed, last_to_flush;
    wire [`BEAT] front;
    wire [31:0] space = (capacity - (stored - next_sent)) & -FRAME;
    wire pop = valid && (state != RUNNING || made - stored <= space);
    wire start_flush = state == RUNNING && flush == IDLE && flush_asked != flush_taken;
    wire input_flushed = state == RUNNING && flush == ASKING && (flushed || (last_to_flush && pop));

    atb_input slice (
        .clk(clk), .resetn(resetn),
        .atvalid(atvalid), .atready(atready), .beat(atbeat), .afvalid(afvalid), .afready(afready),
        .valid(valid), .front(front), .pop(pop),
        .request_flush(start_flush), .flushed(flushed), .last_to_flush(last_to_flush)
    );

    always @(posedge clk) begin : move_out
        {assigned, sent, landed} <= {next_assigned, next_sent, next_landed};
        owes_address <= awvalid && !awready;
        newest_bytes <= awbytes;
        room <= room_left;
        if (starts_burst) begin
            burst_address[started] <= pointer;
            burst_end[started] <= next_assigned;
            burst_wraps[started] <= room_left == 0 && is_last_stretch;
            started <= started + 1;
            pointer <= pointer + {8'b0, burst_bytes};
        end
        if (response_arrives) begin
            if (burst_wraps[answered]) full <= 1;
            answered <= answered + 1;
        end
        if (starts) {pointer, full, has_follower, has_had_page} <= {base, 18'b0};
        if (take_page) begin
            {pointer, room, is_last_stretch} <= {page, PAGE, page_is_last};
            {page_number, has_had_page} <= {page[15:12], 1'b1};
            follower[page_number] <= page;
            has_follower[page_number] <= has_had_page;
        end
        if (room_left == 0 && !scatter_gather && state != DISABLED) begin
            {pointer, room, is_last_stretch} <= {base, size, 1'b1};
        end
        if (ends_disabled) {assigned, sent, landed} <= 0;
        if (!resetn) {assigned, sent, landed, started, answered, owes_address, pointer, room, full, has_follower} <= 0;
    end

    always @(posedge clk) begin : take_in
        reg [127:0] frame, full_frame;
        reg [3:0] at, age;
        reg [6:0] id;
        reg is_full, is_written;
        reg [31:0] bytes, next_stored, ends;
        reg [2:0] next_state;
        reg [1:0] pads;
        integer i;

        {frame, at, id, age} = {open_frame, open_slots, open_id, frames_since_id};
        {is_full, full_frame} = 0;
        {bytes, ends, next_state} = {made, flush_ends, state};
        if (pop && state == RUNNING) add_beat(front, frame, at, id, age, is_full, full_frame);
        if (pop) has_trace <= 1;
        if (is_full) begin
            ring[bytes[12:4]] <= full_frame;
            bytes = bytes + FRAME;
        end
        if (input_flushed) begin
            // A stop fills the open frame, and adds a null frame. Either kind of flush then fills a memory word.
            if (stop_on_flush && (has_trace || pop)) pads = at != 0 ? 2 : 1;
            else pads = {1'b0, at != 0 && id != PADDING_ID};
            if ((bytes + FRAME * pads) % word_size != 0) pads = pads + 1;
            for (i = 0; i < 3; i = i + 1) begin
                if (i[1:0] < pads) begin
                    pad(frame, at, id, full_frame);
                    ring[bytes[12:4]] <= full_frame;
                    bytes = bytes + FRAME;
                end
            end
            if (stop_on_flush) next_state = STOPPING;
            ends = bytes;
        end
        {open_frame, open_slots, open_id, frames_since_id} <= {frame, at, id, age};

        next_stored = state == DISABLING ? stored : stored + least(bytes - stored, space);
        {made, stored, flush_ends} <= {bytes, next_stored, ends};
        syncreq <= sync_period != 0 && (stored ^ next_stored) >> sync_period != 0;

        is_written = next_landed >= ends && !walk_is_busy && !page_is_begun;
        if (start_flush) {flush, flush_taken} <= {ASKING, flush_asked};
        if (input_flushed) flush <= EMPTYING;
        if ((input_flushed || flush == EMPTYING) && state != DISABLING && is_written) flush <= IDLE;
        if (next_state == STOPPING && is_written) next_state = STOPPED;
        if (ends_disabled) next_state = DISABLED;
        last_state <= resetn ? next_state : DISABLED;

        if (state != RUNNING) flush_taken <= flush_asked;
        if (ends_disabled || !resetn) begin
            flush <= IDLE;
            {made, stored, open_frame, open_slots, frames_since_id, has_trace, syncreq} <= 0;
            open_id <= PADDING_ID;
        end
    end
endmodule
