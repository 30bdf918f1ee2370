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
 * One traced launch, as the table lists it.
 * @typedef {object} Launch
 * @property {string} key unique in the page, even when it holds two traces
 * @property {number} id
 * @property {string} name
 * @property {number} pid
 * @property {string} device
 * @property {number} stream
 * @property {number[]} grid
 * @property {number[]} threads
 * @property {number[]} cluster
 * @property {boolean} complete
 * @property {boolean} hung
 * @property {number} lost_records
 * @property {number | null} duration_ns
 * @property {number | null} untraced_ns the median
 * @property {number} untraced_count
 * @property {number} untraced_min_ns
 * @property {number} untraced_max_ns
 * @property {number | null} overhead_pct
 * @property {number | null} busy_pct
 * @property {Share[]} accounting in percent: busy, and then each finding
 * @property {string | null} verdict
 * @property {number | null} block its Analysis, unless it was left out
 * @property {string | null} error why it could not be analysed
 * @property {string} stand_in the key of the launch that best stands for it
 */

/**
 * @typedef {object} Side
 * @property {string} launch
 * @property {number | null} median_ns
 * @property {number} samples
 * @property {boolean} untraced
 * @property {number | null} cycles_per_ns
 * @property {Share[]} cycles
 *
 * @typedef {object} Pair
 * @property {Side} before
 * @property {Side} after
 * @property {number | null} change_pct
 * @property {boolean} within_noise
 *
 * @typedef {{ paint: number, amount: number }} Share
 */

/**
 * A hang or a barrier mistake. Its sites are those of its launch's Analysis.
 * @typedef {object} Fault
 * @property {string} label
 * @property {boolean} hung otherwise the launch got away with it
 * @property {number} launch its id
 * @property {string} kernel
 * @property {string} occasion
 * @property {number} sm
 * @property {number | null} site
 * @property {number | null} cause_site the line to change, if that is another one
 * @property {string} explanation
 * @property {string | null} advice
 * @property {string | null} extent
 * @property {{ text: string, is_root: boolean }[]} stuck
 */

/**
 * @typedef {object} Report
 * @property {string} version
 * @property {Paint[]} paints
 * @property {Record<string, [string, string]>} inks
 * @property {{ pid: number, host: string, command: string, complete: boolean }[]} processes
 * @property {{ subject: string | null, text: string, problem: boolean }[]} notes
 * @property {Launch[]} launches the most telling first
 * @property {Fault[]} faults
 * @property {number | null} program the block of the program's timeline
 * @property {{ pairs: Pair[], only_before: string[], only_after: string[] } | null} diff
 */

/**
 * @typedef {object} Finding
 * @property {number} paint
 * @property {number} lost_pct
 * @property {number | null} speedup
 * @property {boolean} alarm
 * @property {boolean} within_noise
 * @property {number | null} site
 * @property {string | null} source
 * @property {string | null} evidence
 * @property {string | null} fix
 * @property {{ sm: number, begin: number, end: number, frame: [number, number] } | null} worst
 *
 * @typedef {object} Histogram
 * @property {string} title
 * @property {string} group
 * @property {number} paint
 * @property {number} count
 * @property {number[]} quantiles the 10th, 50th and 90th percentiles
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
 * @property {Share[]} cycles
 * @property {number | null} block its timeline, unless it was left out
 * @property {[number, number] | []} hang the time in which its warps got stuck
 * @property {string | null} why what makes it worth a look
 */

/**
 * @typedef {object} Analysis
 * @property {string} shape
 * @property {string} headline
 * @property {number} cycles_per_ns
 * @property {Finding[]} findings
 * @property {string[]} caveats
 * @property {{ label: string, value: number | null, unit: string, note: string | null }[]} facts
 * @property {[string, string][]} counters labels and readings
 * @property {string | null} counters_note
 * @property {{ label: string, cycles: Share[] }[]} roles
 * @property {{ label: string, stages: Share[] }[]} rings
 * @property {{ stages: number, speedup: number | null }[]} stage_predictions
 * @property {Histogram[]} histograms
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
 *
 * @typedef {object} Bins equal parts of the time from 0 to `end`
 * @property {number} count
 * @property {number} end
 * @property {Float32Array} shares at `bin * row.paints.length + i`
 *
 * @typedef {object} Row
 * @property {"heading" | "stream" | "ranges" | "sm" | "tensor" | "ctas" | "warpgroup" | "warp"
 *   | "stage"} kind
 * @property {string} label
 * @property {string} note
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
 * @property {number} beat the paint whose return marks one round of a loop
 * @property {number} round the usual length of one, or 0
 * @property {number[]} paints those that occur, ascending
 *
 * @typedef {{ row: number, time: number }} Anchor
 * @typedef {{ chain: number, from: Anchor, to: Anchor }} Link
 * @typedef {{ row: number, bar: number, p10: number, p50: number, p90: number }} Whisker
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
 * @property {string[]} labels
 * @property {Whisker[]} whiskers
 * @property {Link[]} links
 */

export {};
