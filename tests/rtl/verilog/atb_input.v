// The receiving end of an ATB: a slice of two beats, and the flush handshake.
`include "atb.vh"

module atb_input (
    input clk,
    input resetn,

    input atvalid,
    output atready,
    input [`BEAT] beat,
    output reg afvalid,
    input afready,

    output valid,
    output reg [`BEAT] front,
    input pop,
    input request_flush,
    output flushed,      // The last request is acknowledged, and the beats sent up to then are taken.
    output last_to_flush // Taking the front beat makes it so.
);
    reg [`BEAT] back;
    reg [1:0] count;
    reg [1:0] owed;
    reg request_again;

    assign atready = count != 2;
    assign valid = count != 0;
    assign flushed = !afvalid && owed == 0;
    assign last_to_flush = !afvalid && owed == 1;

    always @(posedge clk) begin : step
        reg [1:0] held;
        held = count;
        if (pop) begin
            held = held - 1;
            front <= back;
            if (owed != 0) owed <= owed - 1;
        end
        if (atvalid && atready) begin
            if (held == 0) front <= beat;
            else back <= beat;
            held = held + 1;
        end
        count <= held;

        if (!afvalid) begin
            afvalid <= request_flush;
        end else if (afready) begin
            afvalid <= request_again || request_flush;
            request_again <= 0;
            owed <= held;
        end else if (request_flush) begin
            request_again <= 1;
        end

        if (!resetn) begin
            count <= 0;
            owed <= 0;
            afvalid <= 0;
            request_again <= 0;
        end
    end
endmodule
