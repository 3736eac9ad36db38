// This module declares the types of the data that document.go writes. A phase refers to nodes,
// blocks and facts by their indexes in the tables of Data.

/** @import { Compiled, SourceFile, SourceLine } from "page/panes/types.js" */

/**
 * @typedef {object} Data
 * @property {string} title
 * @property {string} [leftOut]
 * @property {number[]} [gaps]
 * @property {Phase[]} phases
 * @property {GraphNode[]} nodes
 * @property {Property[]} properties
 * @property {Frame[]} frames
 * @property {Block[]} blocks
 * @property {Line[]} lines
 * @property {Fact[]} facts
 * @property {boolean} [hasPanes]
 * @property {SourceFile[]} files
 * @property {SourceLine[]} sourceLines
 */

/**
 * @typedef {object} Phase
 * @property {number} index
 * @property {string} title
 * @property {string} group
 * @property {boolean} isTree
 * @property {number} series
 * @property {string[]} faults
 * @property {number[]} nodes
 * @property {number[]} blocks
 * @property {number[]} facts
 * @property {Delta} [delta]
 * @property {number[]} [sourceLines]
 * @property {Compiled} [compiled]
 * @property {Profile} [profile]
 */

/**
 * @typedef {object} Profile
 * @property {string} tool
 * @property {number} total
 * @property {number} own
 * @property {number} placed
 * @property {number} inBlocks
 * @property {number} unsure
 * @property {number} many
 * @property {{text: string, samples: number, node: number}[]} hottest
 */

/**
 * @typedef {object} GraphNode
 * @property {number} id
 * @property {string} class
 * @property {string} label
 * @property {string} source
 * @property {number[]} properties
 * @property {Edge[]} inputs
 * @property {Edge[]} successors
 * @property {number} frame
 */

/**
 * @typedef {object} Block
 * @property {string} name
 * @property {string} heading
 * @property {number} indent
 * @property {string} loop
 * @property {string} outer
 * @property {number} [frequency]
 * @property {boolean} [guess]
 * @property {boolean} [likeliest]
 * @property {number} [samples]
 * @property {number} [weight] its samples divided by the profile's many, so 1 or more if it is hot; model.js adds this
 * @property {{to: string, probability?: number, likeliest?: boolean}[]} exits
 * @property {number[]} lines
 */

/**
 * @typedef {object} Delta
 * @property {number} before
 * @property {number[]} added
 * @property {number[]} removed
 * @property {{node: number, key: string, old: string, new: string}[]} changed
 * @property {{old: number, new: number}[]} replacements
 * @property {{node: number, outcome: string, type: string}[]} ends
 */

/** @typedef {{frequency?: number, guess?: boolean, likeliest?: boolean, weight?: number}} Traffic how often a block or an edge runs, and what it costs */
/** @typedef {{samples?: number, within?: number}} Cost */
/** @typedef {{slot: string, to: number}} Edge */
/** @typedef {{key: string, value: string}} Property */
/** @typedef {{text: string, guests: string[], caller: number}} Frame */
/** @typedef {{node: number, depth: number, code: string, more: string[], comment: string, source: string, samples?: number}} Line */
/** @typedef {{kind: string, node: number, what: string, source: string, frequency: string, guess?: boolean, details: Property[]} & Cost} Fact */

export {};
