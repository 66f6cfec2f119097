// A SoC-400 funnel with four inputs. Its registers are pins.
`include "atb.vh"

module atb_funnel (
    input clk,
    input resetn,
    input [3:0] enables,
    input [3:0] hold_time,
    input [11:0] priorities,

    input [3:0] in_atvalid,
    output [3:0] in_atready,
    input [`BEAT] in0_beat,
    input [`BEAT] in1_beat,
    input [`BEAT] in2_beat,
    input [`BEAT] in3_beat,
    output [3:0] in_afvalid,
    input [3:0] in_afready,
    output reg [3:0] in_syncreq,

    output out_atvalid,
    input out_atready,
    output [`BEAT] out_beat,
    input out_afvalid,
    output out_afready,
    input out_syncreq
);
    wire [`BEAT] in_beat[0:3];
    wire [`BEAT] front[0:3];
    wire [3:0] valid, pop, flushed, last_to_flush;

    reg flushing;
    reg [3:0] asked;
    wire start_flush = out_afvalid && !flushing;

    assign in_beat[0] = in0_beat;
    assign in_beat[1] = in1_beat;
    assign in_beat[2] = in2_beat;
    assign in_beat[3] = in3_beat;

    genvar n;
    generate
        for (n = 0; n < 4; n = n + 1) begin : port
            atb_input slice (
                .clk(clk), .resetn(resetn),
                .atvalid(in_atvalid[n]), .atready(in_atready[n]), .beat(in_beat[n]),
                .afvalid(in_afvalid[n]), .afready(in_afready[n]),
                .valid(valid[n]), .front(front[n]), .pop(pop[n]),
                .request_flush(start_flush && enables[n]), .flushed(flushed[n]), .last_to_flush(last_to_flush[n])
            );
        end
    endgenerate

    reg [1:0] last_winner;
    reg [6:0] last_id;
    reg [3:0] held_for;  // The last winner's transfers, less one.
    reg [3:0] had_turn;

    wire [3:0] contenders = valid & enables;
    wire [3:0] unflushed = asked & enables & ~flushed;

    reg holds;
    reg [1:0] winner;
    reg [3:0] peers;  // The inputs that have the winning priority.

    always @* begin : arbitrate
        reg [3:0] field;
        reg [2:0] best;
        integer i;
        holds = contenders[last_winner] && held_for < hold_time && front[last_winner][`ATID] == last_id;
        winner = last_winner;
        peers = 0;
        field = contenders;
        best = 7;
        if (!holds && contenders != 0) begin
            if ((field & unflushed) != 0) field = field & unflushed;
            for (i = 0; i < 4; i = i + 1) if (field[i] && priorities[3*i+:3] < best) best = priorities[3*i+:3];
            for (i = 0; i < 4; i = i + 1) peers[i] = priorities[3*i+:3] == best;
            field = field & peers;
            if ((field & ~had_turn) != 0) field = field & ~had_turn;
            winner = field[0] ? 0 : field[1] ? 1 : field[2] ? 2 : 3;
        end
    end

    wire transfer = out_atvalid && out_atready;
    wire [3:0] granted = {3'b0, transfer} << winner;
    wire [3:0] still_asked = start_flush ? enables : unflushed & ~(last_to_flush & granted);

    assign out_atvalid = contenders != 0;
    assign out_beat = front[winner];
    assign pop = granted | (valid & ~enables);
    assign out_afready = out_afvalid && still_asked == 0;

    always @(posedge clk) begin
        if (transfer && holds) begin
            held_for <= held_for + 1;
        end else if (transfer) begin
            last_winner <= winner;
            last_id <= out_beat[`ATID];
            held_for <= 0;
            had_turn <= (had_turn[winner] ? had_turn & ~peers : had_turn) | granted;
        end
        flushing <= out_afvalid && !out_afready;
        asked <= still_asked;
        in_syncreq <= out_syncreq ? enables : 0;

        if (!resetn) begin
            last_winner <= 0;
            held_for <= 15;
            had_turn <= 0;
            flushing <= 0;
            asked <= 0;
            in_syncreq <= 0;
        end
    end
endmodule
