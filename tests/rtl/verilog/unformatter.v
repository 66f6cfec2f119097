// Finds the beat that starts at some slot of a frame.
`include "atb.vh"

module unformatter (
    input enable,
    input [127:0] frame,
    input [3:0] from,
    input [6:0] id,  // The one in force before that slot.

    output reg [`BEAT] beat,
    output reg [3:0] next_from,
    output reg [6:0] next_id,
    output reg is_last
);
    `include "frame.vh"
    localparam IS_ID = 8;

    // The slots in the order of their meaning: an ID whose flag is set comes after the byte that follows it.
    function [8:0] slot(input [3:0] at);
        reg [15:0] pair;
        reg flag;
        begin
            pair = frame[16*at[3:1]+:16];
            flag = frame[{SLOTS, at[3:1]}];
            if (!pair[0]) slot = {1'b0, at[0] ? pair[15:8] : {pair[7:1], flag}};
            else if (at[0] == flag) slot = {2'b10, pair[7:1]};
            else slot = {1'b0, pair[15:8]};
        end
    endfunction

    always @* begin : gather
        reg [8:0] item;
        integer i;
        beat = 0;
        next_from = from;
        next_id = id;
        is_last = 0;
        item = 0;
        if (enable) begin
            item = slot(next_from);
            if (id == PADDING_ID && !item[IS_ID]) begin
                next_from = next_from + 1;
                item = slot(next_from);
            end
            if (item[IS_ID]) begin
                next_id = item[6:0];
                next_from = next_from + 1;
                item = slot(next_from);
            end
            beat[`ATID] = next_id;
            for (i = 0; i < 4; i = i + 1) begin
                if (next_from != SLOTS && !item[IS_ID]) begin
                    beat[8*i+:8] = item[7:0];
                    beat[`ATBYTES] = i[1:0];
                    next_from = next_from + 1;
                    item = slot(next_from);
                end
            end
            if (next_from == SLOTS) begin
                is_last = 1;
            end else if (item[IS_ID] && (next_from == SLOTS - 1 || item[6:0] == PADDING_ID)) begin
                is_last = 1;
                next_id = item[6:0];
            end
        end
    end
endmodule
