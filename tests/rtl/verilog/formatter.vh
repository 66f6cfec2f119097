// The formatter of a TMC. Its state is an open frame, the slot to fill next, the ID, and the frames since that ID.
`include "frame.vh"
localparam [3:0] ID_REPEAT = 8;

// A beat completes one frame at most.
task add_beat(input [`BEAT] arrival, inout [127:0] frame, inout [3:0] at, inout [6:0] id, inout [3:0] age,
              inout is_full, inout [127:0] full_frame);
    reg [7:0] value;
    integer i;
    for (i = 0; i < 4; i = i + 1) begin
        if (i[1:0] <= arrival[`ATBYTES]) begin
            if (arrival[`ATID] != id || age == ID_REPEAT) begin
                id = arrival[`ATID];
                age = 0;
                frame = with_id(frame, at, id);
                at = at + 1;
            end
            if (at == SLOTS) {full_frame, is_full, frame, at, age} = {frame, 1'b1, 128'b0, 4'b0, age + 4'd1};
            value = arrival[8*i+:8];
            if (!at[0]) {frame[{SLOTS, at[3:1]}], value[0]} = {value[0], 1'b0};
            frame[8*at+:8] = value;
            at = at + 1;
            if (at == SLOTS) {full_frame, is_full, frame, at, age} = {frame, 1'b1, 128'b0, 4'b0, age + 4'd1};
        end
    end
endtask

// Fills the open frame. Every ID is followed by a byte, if need be in the next frame.
task pad(inout [127:0] frame, inout [3:0] at, inout [6:0] id, output [127:0] full_frame);
    begin
        full_frame = id != PADDING_ID ? with_id(frame, at, PADDING_ID) : frame;
        {frame, at, id} = {128'b0, 3'b0, id != PADDING_ID && at == SLOTS - 1, PADDING_ID};
    end
endtask

// An ID can only be in an even slot. In place of an odd one it goes before the last byte, and its flag says so.
function [127:0] with_id(input [127:0] frame, input [3:0] at, input [6:0] id);
    begin
        with_id = frame;
        if (at[0]) with_id[8*at+:8] = {frame[16*at[3:1]+1+:7], frame[{SLOTS, at[3:1]}]};
        with_id[16*at[3:1]+:8] = {id, 1'b1};
        with_id[{SLOTS, at[3:1]}] = at[0];
    end
endfunction
