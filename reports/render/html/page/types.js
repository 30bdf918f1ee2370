// The shapes of the data that the C side embeds. A figure that was not measured is null.

/**
 * @typedef {object} Paint
 * @property {string} key
 * @property {string} label
 * @property {[string, string]} colors light, dark
 * @property {[string, string]} text what reads well on each colour
 * @property {"measured" | "inferred" | "missing"} certainty
 * @property {boolean} cause
 */

/**
 * Figures come as text, from reports/panels. The script places them, and works out only what
 * depends on the pointer.
 * @typedef {{ paint: number, amount: number, text: string, length?: string }} Share
 * @typedef {{ label: string, parts: Share[] }} Shares
 * @typedef {{ text: string, value: number | null }} Cell `value` is for sorting
 */

/**
 * One traced launch, as the table lists it.
 * @typedef {object} Launch
 * @property {string} key unique in the page, even when it holds two traces
 * @property {string} side "before" or "after" in a page of two traces, else ""
 * @property {number} id
 * @property {string} name
 * @property {string} brief the name, less what it shares with others
 * @property {number} pid
 * @property {number} stream
 * @property {boolean} complete
 * @property {boolean} hung
 * @property {Cell} grid
 * @property {Cell} duration
 * @property {Cell} untraced
 * @property {Cell} overhead
 * @property {Cell} lost
 * @property {Cell} busy
 * @property {Shares} accounting busy, and then each finding
 * @property {string | null} verdict in words
 * @property {number | null} paint of the verdict
 * @property {number | null} block its Analysis, unless it was left out
 * @property {string | null} error why it could not be analysed
 * @property {string} stand_in the key of the launch that best stands for it
 */

/**
 * @typedef {object} Changes
 * @property {string} headline
 * @property {string} brief
 * @property {string} basis
 * @property {string | null} note why there are no rows
 * @property {Shares} before an amount is a part of the longer of the two
 * @property {Shares} after
 * @property {{ paint: number, before: string, after: string, change: string }[]} rows
 *
 * @typedef {object} Pair
 * @property {string} before a launch's key
 * @property {string} after
 * @property {string} problem its shape
 * @property {Changes} cycles
 * @property {Changes} ns
 */

/**
 * A hang or a barrier mistake. Its sites are those of its launch's Analysis.
 * @typedef {object} Fault
 * @property {string} label
 * @property {string} headline
 * @property {string} launch its key
 * @property {string} kernel
 * @property {number} sm
 * @property {number | null} site
 * @property {number | null} cause_site the line to change, if that is another one
 * @property {string} explanation
 * @property {string | null} advice
 * @property {string | null} extent
 * @property {{ text: string, is_root: boolean }[]} stuck
 */

/**
 * A kernel at one shape. Text that is not known is "".
 * @typedef {Record<"name" | "brief" | "share" | "calls" | "time" | "shape" | "from" | "verdict"
 *   | "best" | "worth" | "story", string>
 *   & { share_pct: number, has_verdict: boolean, paint: number | null, launch: string | null }
 * } KernelLine
 */

/**
 * @typedef {object} Summary
 * @property {boolean} comes_first the page opens on it, and not on a launch
 * @property {string} headline
 * @property {string | null} advice
 * @property {string} worth_title
 * @property {KernelLine[]} kernels
 * @property {string | null} remainder
 * @property {number[]} told the kernels whose stories matter most
 * @property {[string, string][]} notes
 */

/**
 * @typedef {object} Report
 * @property {string} version
 * @property {Paint[]} paints
 * @property {Record<string, [string, string]>} inks
 * @property {string[]} timings how far a bar can be trusted; the first is "measured"
 * @property {Record<string, string>} files by a launch's side: its trace, as words for a shell
 * @property {{ pid: number, host: string, command: string, complete: boolean, side: string }[]}
 *   processes
 * @property {Summary | null} summary
 * @property {Record<string, number>} comparisons by launch: the block of the Pairs that end in it
 * @property {{ subject: string | null, text: string, problem: boolean }[]} notes
 * @property {Launch[]} launches the most telling first
 * @property {Fault[]} faults
 * @property {number | null} program the block of the program's timeline
 * @property {{ pairs: Pair[], only_before: string[], only_after: string[],
 *   step: { headline: string, parts: [string, string, string][] } | null } | null} diff
 */

/**
 * @typedef {object} Finding
 * @property {number} paint
 * @property {string} lost
 * @property {string | null} gain
 * @property {boolean} alarm
 * @property {boolean} leads it is the verdict
 * @property {boolean} within_noise
 * @property {number | null} site
 * @property {string | null} source
 * @property {string | null} evidence
 * @property {string | null} fix
 * @property {{ sm: number, frame: [number, number] } | null} worst
 * @property {Annotation | null} annotation
 *
 * @typedef {{ fraction: number, text: string, measured: boolean }} AnnotatedShare
 *
 * @typedef {object} AnnotatedRow
 * @property {number} number
 * @property {string} text
 * @property {boolean} follows_gap
 * @property {AnnotatedShare | null} share null for a neighbour of the finding's lines
 * @property {string | null} note
 * @property {{ share: AnnotatedShare, depth: number, source: string, text: string | null }[]} inlined
 * @property {[number, string][]} sass offsets and instructions
 * @property {string | null} sass_note
 *
 * @typedef {object} Annotation
 * @property {string} title
 * @property {string} note
 * @property {{ name: string, path: string, note: string | null, rows: AnnotatedRow[] }[]} files
 *
 * @typedef {object} Histogram
 * @property {string} title
 * @property {string} group
 * @property {number} paint
 * @property {string} median
 * @property {string} spread
 * @property {number} middle the median as a number
 * @property {number} max
 * @property {[number, number, number][]} buckets from, to, count
 *
 * @typedef {object} Site
 * @property {number} offset
 * @property {string | null} sass
 * @property {string | null} source
 * @property {number | null} user_frame
 * @property {[number, number][]} frames file and line, innermost first
 *
 * @typedef {object} Sm
 * @property {number} sm
 * @property {number} ctas
 * @property {number} tiles
 * @property {Shares | null} shares
 * @property {number | null} block its timeline, unless it was left out
 * @property {[number, number] | []} hang the time in which its warps got stuck
 * @property {string | null} why what makes it worth a look
 */

/**
 * As in panels/roofline.h. Places are from 0 to 1, rightwards and upwards.
 * @typedef {{ paint: number, certainty: string, label: string, text: string }} PlotKey
 * @typedef {object} Roofline
 * @property {(PlotKey & { part: number, is_floor: boolean })[]} limits
 * @property {(PlotKey & { from: number[], to: number[] })[]} lines
 * @property {(PlotKey & { at: number[], radius: number })[]} points
 * @property {{ at: number, label: string }[]} across
 * @property {{ at: number, label: string }[]} up
 * @property {string | null} note
 */

/**
 * What is said of a launch in one of the two units.
 * @typedef {object} Panels
 * @property {{ label: string, value: string, note: string | null, certainty: string }[]} facts
 * @property {Shares} accounting
 * @property {string} accounting_basis
 * @property {Shares[]} roles
 * @property {string | null} roles_note
 * @property {Shares[]} rings
 * @property {string | null} rings_note
 * @property {Histogram[]} histograms
 *
 * @typedef {object} Analysis
 * @property {Panels} cycles
 * @property {Panels} ns
 * @property {string} grid
 * @property {string | null} floor
 * @property {string | null} advice
 * @property {Roofline} roofline
 * @property {string} shape
 * @property {string} headline
 * @property {number} cycles_per_ns
 * @property {Finding[]} findings
 * @property {string[]} caveats
 * @property {[string, string][]} counters labels and readings
 * @property {string | null} counters_note
 * @property {Site[]} sites
 * @property {{ path: string, lines: [number, string][] }[]} files
 * @property {Sm[]} sms
 * @property {number} first_sm
 * @property {number} map the block of its occupancy map
 * @property {number} step the block of its typical step
 */

/**
 * A row's bars, a column for each field. An absent item, barrier or site is -1.
 * @typedef {object} Bars
 * @property {number} count
 * @property {Float64Array} begin
 * @property {Float64Array} end
 * @property {Int32Array} label
 * @property {Int32Array} item
 * @property {Int32Array} barrier
 * @property {Int32Array} site
 * @property {Int32Array} paint
 * @property {Int32Array} flags
 * @property {Int32Array} timing an index into the Report's timings
 *
 * @typedef {object} Bins equal parts of the time from 0 to `end`
 * @property {number} count
 * @property {number} end
 * @property {Float32Array} shares at `bin * row.paints.length + i`
 *
 * @typedef {object} Levels bytes in flight; each holds until the next one's time
 * @property {number} peak what fills the row's height
 * @property {Float64Array} time
 * @property {Float64Array} measured
 * @property {Float64Array} bounded
 *
 * @typedef {object} Row
 * @property {"heading" | "stream" | "ranges" | "sm" | "tensor" | "ctas" | "warpgroup" | "warp"
 *   | "stage" | "bytes"} kind
 * @property {string} label
 * @property {string} note
 * @property {string} gap what the time between its bars is
 * @property {number | null} parent
 * @property {number} depth
 * @property {number | null} sm
 * @property {number} height
 * @property {boolean} inferred
 * @property {boolean} folded
 * @property {boolean} starts_group
 * @property {boolean} peer
 * @property {boolean} starts_pair
 * @property {Bars} bars
 * @property {Bars} marks instants
 * @property {Bins | null} bins in place of bars, where only shares of time are known
 * @property {Levels | null} levels
 * @property {number} beat the paint whose return marks one round of a loop
 * @property {number} round the usual length of one, or 0
 * @property {number[]} paints those that occur, ascending
 *
 * @typedef {{ row: number, time: number }} Anchor
 * @typedef {{ chain: number, from: Anchor, to: Anchor }} Link
 * @typedef {{ row: number, bar: number, p10: number, p50: number, p90: number,
 *   drawn: boolean }} Whisker
 *
 * @typedef {object} Timeline
 * @property {string} title
 * @property {string} caption
 * @property {number} begin
 * @property {number} end
 * @property {number} ns_per_tick
 * @property {boolean} ticks_are_cycles
 * @property {boolean} thinned
 * @property {Row[]} rows
 * @property {[number, number]} opening what to show first, if its ends differ
 * @property {string[]} labels
 * @property {string[]} briefs for labels that do not fit; may be empty
 * @property {Whisker[]} whiskers
 * @property {Link[]} links
 */

export {};
