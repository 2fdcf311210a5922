// Checks ${module} against the integer model's masks, with random stalls on both sides.
`timescale 1ns / 1ps
module ${module}_tb;
  localparam SAMPLE = ${sample_bits}, MASK = ${mask_bits}, MEMBERS = ${members}, VECTORS = ${vectors};

  reg [SAMPLE+MASK+1:0] vectors[0:VECTORS-1];  // {tlast, tuser, mask, sample}
  reg aclk = 0, aresetn = 0, s_valid = 0, m_ready = 0;
  integer sent = 0, received = 0, frames = 0, frames_checked = 0, cycle = 0, seed = 1, member;

  wire [SAMPLE+MASK+1:0] offered = vectors[sent < VECTORS ? sent : 0];
  wire [MASK+1:0] expected = vectors[received][SAMPLE+:MASK+2];
  wire [MASK+1:0] result;
  wire [32*MEMBERS+63:0] counts;  // {pixels, rejected, accepted}
  reg [32*MEMBERS+63:0] tally = 0, finished_tally = 0;
  wire s_ready, m_valid, count_valid, count_overflow;

  ${module} core (
      .aclk(aclk), .aresetn(aresetn),
      .s_axis_tdata(offered[SAMPLE-1:0]), .s_axis_tuser(offered[SAMPLE+MASK]),
      .s_axis_tlast(offered[SAMPLE+MASK+1]), .s_axis_tvalid(s_valid), .s_axis_tready(s_ready),
      .m_axis_tdata(result[MASK-1:0]), .m_axis_tuser(result[MASK]),
      .m_axis_tlast(result[MASK+1]), .m_axis_tvalid(m_valid), .m_axis_tready(m_ready),
      .count_accepted(counts[0+:32*MEMBERS]), .count_rejected(counts[32*MEMBERS+:32]),
      .count_pixels(counts[32*MEMBERS+32+:32]), .count_overflow(count_overflow),
      .count_valid(count_valid));

  initial $readmemh("${module}_vectors.hex", vectors);
  always #5 aclk = !aclk;

  always @(posedge aclk) begin
    cycle <= cycle + 1;
    aresetn <= cycle > 3;
    if (cycle > ${timeout}) $fatal(1, "FAIL: timed out after %0d masks", received);
    if (aresetn) begin
      m_ready <= $random(seed) % 4 != 0;
      if (s_valid && s_ready) sent <= sent + 1;
      if (!s_valid || s_ready) s_valid <= sent + s_valid < VECTORS && $random(seed) % 8 != 0;

      if (count_valid) begin
        if (counts !== finished_tally || count_overflow !== 0)
          $fatal(1, "FAIL: frame %0d counted %h, not %h", frames_checked, counts, finished_tally);
        frames_checked = frames_checked + 1;
      end
      if (m_valid && m_ready) begin
        if (result !== expected || ^expected === 1'bx)
          $fatal(1, "FAIL: sample %0d gave %h, not %h", received, result, expected);
        if (expected[MASK]) begin
          finished_tally = tally;
          tally = 0;
          frames = frames + 1;
        end
        for (member = 0; member < MEMBERS; member = member + 1)
          tally[32*member+:32] = tally[32*member+:32] + expected[member];
        tally[32*MEMBERS+:32] = tally[32*MEMBERS+:32] + (expected[MASK-1:0] == 0);
        tally[32*MEMBERS+32+:32] = tally[32*MEMBERS+32+:32] + 1;
        received <= received + 1;
      end
      if (received == VECTORS && frames_checked == frames - 1) begin
        $display("PASS: %0d masks and the counters of %0d frames", received, frames_checked);
        $finish;
      end
    end
  end
endmodule
