// An ETR's walk through its scatter-gather table, which keeps one page ahead of the writes.
module table_walker (
    input clk,
    input restart,       // Capture starts, on this edge.
    input halt,          // No new read may start.
    input hold,          // A read must wait for now.
    input [39:0] first_entry,

    input page_is_begun, // A page's first write address goes on this edge.
    output has_page,     // Once this edge has passed, the next page is known.
    output [39:0] page,
    output page_is_last,
    input take_page,
    output is_busy,      // A read is owed or unanswered once this edge has passed.

    output arvalid,
    input arready,
    output [39:0] araddr,
    input entry_arrives,
    /* verilator lint_off UNUSEDSIGNAL */
    input [31:0] entry
    /* verilator lint_on UNUSEDSIGNAL */
);
    localparam [1:0] LAST = 1, LINK = 3;
    localparam [1:0] RESTING = 0, ASKING = 1, WAITING = 2, KNOWING = 3;

    reg [1:0] last_state;
    reg [39:0] next_entry, known_page;
    reg known_is_last;

    wire [1:0] state = restart ? ASKING : last_state == ASKING && halt ? RESTING : last_state;
    wire [39:0] target = {entry[31:4], 12'b0};
    wire is_link = entry[1:0] == LINK;

    assign arvalid = state == ASKING && !hold;
    assign araddr = restart ? first_entry : next_entry;
    assign has_page = state == KNOWING || (entry_arrives && !is_link);
    assign page = entry_arrives ? target : known_page;
    assign page_is_last = entry_arrives ? entry[1:0] == LAST : known_is_last;
    assign is_busy = entry_arrives ? is_link && !halt : state == ASKING || state == WAITING;

    always @(posedge clk) begin
        last_state <= state;
        next_entry <= araddr;
        if (arvalid && arready) last_state <= WAITING;
        if (entry_arrives) begin
            last_state <= is_link ? ASKING : KNOWING;
            next_entry <= is_link ? target : page_is_last ? first_entry : next_entry + 4;
            {known_page, known_is_last} <= {page, page_is_last};
        end
        if (take_page && has_page) last_state <= RESTING;
        if (page_is_begun) last_state <= ASKING;
    end
endmodule
