;;; anim-mode.el --- Major mode for .anim scripts  -*- lexical-binding: t; coding: utf-8 -*-

;; Version: 1.0
;; Package-Requires: ((emacs "27.1"))
;; Keywords: languages

;;; Commentary:

;; Highlighting, indentation, comments and Imenu for the anim animation language.
;; editors/generate.py makes anim-mode.el from anim-mode.el.in: edit that one.

;;; Code:

(eval-when-compile (require 'cl-lib))

(defgroup anim nil
  "Editing .anim scripts."
  :group 'languages)

(defcustom anim-indent-offset 2
  "Columns for each level of indentation."
  :type 'integer
  :safe #'integerp)

(defface anim-property-face '((t :inherit font-lock-variable-name-face))
  "Face for properties, fields and named arguments.")

(defface anim-attribute-face '((t :inherit font-lock-preprocessor-face :slant italic))
  "Face for attributes such as @pos.")

(defface anim-color-face '((t :inherit font-lock-constant-face :weight bold))
  "Face for colours such as #ff8800.")

(defface anim-module-face '((t :inherit font-lock-string-face))
  "Face for the modules of L-system rules.")

;;;; Words

(defun anim--words (words)
  "Return a regexp whose first group is any of the space-separated WORDS."
  (regexp-opt (split-string words) 'symbols))

(defconst anim--keywords (anim--words "and as else false fn for if import in keys let lsystem nil node not or param true via"))
(defconst anim--functions (anim--words "abs acos angle_between anticipate asin assert at atan atan2 axis_angle bend bezier_ease blackbody blend bounce bounds cdiv ceil cells clamp cmul conjugate cos count cross curl daylight degrees derive distance dot ease_in ease_in_out ease_out elastic environment euler exp fbm fields filter fit_skeleton flatten floor fold format fract from_to gaussian has hold hsv image image_alpha image_size impacts inverse is_signal iterate join key_times lattice layer len length lerp load_markers load_motion load_skeleton locate lock_feet log log2 look_rotation loop luminance map matrix max min near noise normalize orbit overshoot path per_frame perlin pick points polar pow print quat radians random random3 range rate_of raycast reduce_keys reflect refract remap retarget reverse rgb ridged rotate_x rotate_y rotate_z round sign simulate sin slerp slice smooth_motion smoothstep sort spring sqrt squash step str sum sunlight tan taper to_axis_angle to_euler transform trim turbulence twist type wiggle zip rand"))
(defconst anim--constants (anim--words "pi tau time"))
(defconst anim--attributes (anim--words "age color deformed dir edge front index life normal pixel pos uv velocity view world"))

(defconst anim--name "\\([A-Za-z_][A-Za-z0-9_]*\\)")
(defconst anim--color "#\\(?:[[:xdigit:]]\\{3\\}\\)\\{1,2\\}\\_>")
(defconst anim--arrow "[-−–]\\{1,2\\}>\\|=>\\|[→⟶⇒]")
(defconst anim--dots "\\(?:\\.\\.\\.\\|…\\)\\(?:[ \t]*$\\|[ \t]+#\\(?:[^(]\\|$\\)\\)")
(defconst anim--rule-keyword "\\(?:axiom\\|#?ignore\\|module\\)\\_>\\(?:[ \t]*:\\)?\\|ω[ \t]*:")
(defconst anim--label "\\(?:[A-Za-z_]+[0-9₀-₉]+\\|p\\)[ \t]*:")

;;;; L-system rules

(defun anim--state (position)
  "Return the parser's state at POSITION, keeping point and the match data."
  (save-excursion (save-match-data (syntax-ppss position))))

(defun anim--code-ends-in (regexp position)
  "Return non-nil if the code before POSITION has REGEXP at its end."
  (save-excursion
    (save-match-data
      (goto-char position)
      (forward-comment (- (point)))
      (looking-back regexp (max (line-beginning-position) (- (point) 40))))))

(defun anim--rules-p (open)
  "Return non-nil if the bracket at OPEN, which may be nil, is an L-system's."
  (and open (eq (char-after open) ?\{) (anim--code-ends-in "\\_<lsystem" open)))

(defun anim--continued-p ()
  "Return non-nil if the line before this one has the dots that continue a rule."
  (anim--code-ends-in "\\.\\.\\.\\|…" (line-beginning-position)))

(defun anim--rule-state (open position)
  "Return (PART . POLYGONS) at POSITION in the rules whose brace is at OPEN.
PART is `start', `modules' or `formula', which is a condition or a weight.
POLYGONS counts the braces that the rule has open."
  (save-excursion
    (save-match-data
      (goto-char position)
      (beginning-of-line)
      (while (and (> (point) open)
                  (or (anim--continued-p) (not (eq (nth 1 (anim--state (point))) open))))
        (forward-line -1))
      (goto-char (max (point) (1+ open)))
      (let ((part 'start) (polygons 0))
        (while (progn (skip-chars-forward " \t\n" position) (< (point) position))
          (cond ((and (eq (char-after) ?#) (forward-comment 1)))
                ((looking-at "(")
                 (forward-char)
                 (parse-partial-sexp (point) position -1))
                ((and (eq part 'start) (looking-at anim--label))
                 (goto-char (match-end 0)))
                ((or (and (eq part 'start) (looking-at anim--rule-keyword)) (looking-at anim--arrow))
                 (setq part 'modules polygons 0)
                 (goto-char (match-end 0)))
                (t (pcase (char-after)
                     (?\; (setq part 'start polygons 0))
                     (?: (setq part 'formula))
                     (?\{ (setq part 'modules polygons (1+ polygons)))
                     (?\} (setq polygons (max 0 (1- polygons))))
                     (_ (when (eq part 'start) (setq part 'modules))))
                   (forward-char))))
        (cons part polygons)))))

(defun anim--plain-p (open)
  "Return non-nil if the character at point is no bracket, escape or comment.
OPEN is the position of the innermost open bracket."
  (pcase-let ((`(,part . ,polygons) (and (anim--rules-p open) (anim--rule-state open (point))))
              (spaced (memq (char-before) '(?\s ?\t ?\n))))
    (cond ((memq part '(nil formula)) (looking-at-p anim--color))
          ((eq (char-after) ?\}) (or (> polygons 0) (and (eq part 'modules) (not spaced))))
          ((not (eq (char-after) ?#)))
          ((eq part 'start) (looking-at-p "#(\\|#ignore\\_>"))
          (t (or (not spaced) (looking-at-p "#("))))))

(defun anim--syntax-propertize (start end)
  "Make punctuation of the modules and of the colours' signs from START to END."
  (let ((case-fold-search nil))
    (goto-char start)
    (while (re-search-forward "[][{}#\\]" end t)
      (backward-char)
      (let ((state (anim--state (point))))
        (when (and (not (nth 8 state)) (anim--plain-p (nth 1 state)))
          (put-text-property (point) (1+ (point)) 'syntax-table (string-to-syntax "."))))
      (forward-char))))

;;;; Highlighting

(defun anim--rule-face (part)
  "Return the face of the token at point in PART of a rule, and match it."
  (cond ((and (eq part 'start) (looking-at anim--rule-keyword)) 'font-lock-keyword-face)
        ((and (eq part 'start) (looking-at anim--label)) 'font-lock-constant-face)
        ((looking-at anim--arrow) 'font-lock-keyword-face)
        ((looking-at-p anim--dots) (looking-at "\\.\\.\\.\\|…") 'font-lock-keyword-face)
        ((or (eq part 'formula) (looking-at-p "[(;]")) nil)
        ((looking-at "[<>:]") 'font-lock-keyword-face)
        ((and (looking-at-p "}") (not (get-text-property (point) 'syntax-table))) nil)
        ((looking-at ".") 'anim-module-face)))

(defun anim--fontify-rules (limit)
  "Highlight the L-system rules between point and LIMIT, and return nil."
  (while (progn (skip-chars-forward " \t\n" limit) (< (point) limit))
    (let* ((state (anim--state (point)))
           (open (nth 1 state)))
      (if (or (nth 8 state) (not (anim--rules-p open)))
          (re-search-forward "[{})\n]" limit 'move)
        (let ((face (and (not (get-text-property (point) 'face))
                         (anim--rule-face (car (anim--rule-state open (point)))))))
          (if (not face)
              (forward-char)
            (put-text-property (point) (match-end 0) 'face face)
            (goto-char (match-end 0))))))))

(defconst anim--font-lock-keywords
  (let ((no-field "\\(?:^\\|[^.@]\\|\\.\\.\\)"))
    `((anim--fontify-rules)
      (,anim--color . 'anim-color-face)
      (,(concat "@" anim--attributes) . 'anim-attribute-face)
      (,(anim--words "true false nil") . 'font-lock-constant-face)
      (,anim--keywords . 'font-lock-keyword-face)
      (,(concat "\\_<fn[ \t]+" anim--name) 1 'font-lock-function-name-face)
      (,(concat "\\_<\\(?:let\\|param\\)[ \t]+" anim--name) 1 'font-lock-variable-name-face)
      (,(concat "\\_<" anim--name "[ \t]*:") 1 'anim-property-face)
      ("\\_<_?[A-Z][a-z][A-Za-z0-9_]*" . 'font-lock-type-face)
      (,(concat anim--functions "[ \t]*(") 1 'font-lock-builtin-face)
      (,(concat no-field anim--constants) 1 'font-lock-constant-face)
      ("\\(?:\\.\\.\\)?\\(\\(?:\\_<[0-9]+\\(?:\\.[0-9]+\\)?\\|\\.[0-9]+\\)\\(?:[eE][-+]?[0-9]+\\)?s?\\_>\\)"
       1 'font-lock-constant-face))))

;;;; Indentation

(defconst anim--unfinished "[-+*/%^<>=:]\\|\\.\\.\\|\\_<\\(?:else\\|via\\|in\\|and\\|or\\|not\\)")
(defconst anim--goes-on "\\(?:else\\|via\\|and\\|or\\)\\_>\\||>\\|[+*/]\\|-[ \t]")

(defconst anim--wants-brace "\\_<\\(?:_?[A-Z][a-z][A-Za-z0-9_]*\\|keys\\|lsystem\\|else\\)")

(cl-defstruct (anim--level (:constructor anim--level (line item)) (:copier nil))
  "What the text so far inside one bracket means for the next line.
LINE is the indentation of the latest line, ITEM of the one where the latest
item starts, HEADER of an `if' or a `for' that lacks its body, and BRANCH of
an `else'.  BRANCHES counts the open branches of a rule."
  line item header branch (branches 0))

(defun anim--starts-item-p (open level)
  "Return non-nil if the line at point begins an item of LEVEL, opened at OPEN."
  (cond ((anim--rules-p open) (not (anim--continued-p)))
        ((anim--code-ends-in "\\`\\|[[({,;]" (point)))
        ((and open (not (eq (char-after open) ?\{))) nil)
        (t (not (or (looking-at-p anim--goes-on)
                    (anim--code-ends-in anim--unfinished (point))
                    (and (looking-at-p "{")
                         (or (anim--level-header level) (anim--code-ends-in anim--wants-brace (point)))))))))

(defun anim--ends-header-p (level)
  "Return non-nil if point is at the body that a header of LEVEL lacks."
  (and (anim--level-header level) (looking-at-p "{")
       (not (anim--code-ends-in (concat anim--wants-brace "\\|" anim--unfinished) (point)))))

(defun anim--scan (open outer end)
  "Return the level from the bracket at OPEN, or the top level, up to END.
OUTER is the indentation of its closing bracket."
  (save-excursion
    (goto-char (if open (1+ open) end))
    (unless open
      (while (and (re-search-backward "^\\(?:let\\|param\\|fn\\|node\\|import\\|for\\)\\_>\\|^[A-Z][a-z]" nil 'move)
                  (nth 1 (anim--state (point))))))
    (let ((level (anim--level outer outer)))
      (cl-symbol-macrolet ((line (anim--level-line level)) (item (anim--level-item level))
                           (header (anim--level-header level)) (branches (anim--level-branches level)))
        (while (progn (forward-comment (buffer-size)) (< (point) end))
          (let ((first (= (current-column) (current-indentation))))
            (when first
              (setf line (current-column))
              (when (anim--starts-item-p open level) (setf item line branches 0)))
            (cond ((memq (syntax-class (syntax-after (point))) '(4 7))
                   (when (anim--ends-header-p level) (setf header nil))
                   (goto-char (or (ignore-errors (scan-sexps (point) 1)) end)))
                  ((looking-at "\\(?:else[ \t]+if\\|\\(if\\)\\|for\\)\\_>")
                   (setf header line)
                   (when (match-beginning 1)
                     (setf (anim--level-branch level) (+ line (if first 0 anim-indent-offset))))
                   (goto-char (match-end 0)))
                  ((zerop (skip-syntax-forward "w_"))
                   (pcase (char-after)
                     ((or ?, ?\;) (setf item line branches 0))
                     (?\[ (cl-incf branches))
                     (?\] (setf branches (max 0 (1- branches)))))
                   (forward-char))))))
      level)))

(defun anim--outer (open)
  "Return the indentation of a line that closes the bracket at OPEN."
  (if (not open)
      0
    (save-excursion
      (goto-char open)
      (let* ((parent (nth 1 (anim--state open)))
             (level (anim--scan parent (anim--outer parent) open)))
        (cond ((anim--ends-header-p level) (anim--level-header level))
              ((= (current-column) (current-indentation)) (current-column))
              (t (anim--level-line level)))))))

(defun anim--inner (open outer)
  "Return the indentation of items in the bracket at OPEN, closed at OUTER."
  (if (not open)
      0
    (save-excursion
      (goto-char (1+ open))
      (let ((column (current-column)))
        (skip-chars-forward " \t")
        (if (or (eq (char-after open) ?\{) (eolp) (eq (syntax-class (syntax-after (point))) 11))
            (+ outer anim-indent-offset)
          column)))))

(defun anim--indentation ()
  "Return the column for the line whose first character is at point."
  (syntax-propertize (line-end-position 2))
  (let* ((open (nth 1 (anim--state (point))))
         (outer (anim--outer open))
         (level (anim--scan open outer (point)))
         (header (anim--level-header level))
         ;; A comment is indented for the code below it.
         (comment (and (eq (syntax-class (syntax-after (point))) 11) (progn (forward-comment (buffer-size)) t))))
    (cond ((eq (syntax-class (syntax-after (point))) 5) (if comment (anim--inner open outer) outer))
          ((anim--starts-item-p open level) (anim--inner open outer))
          ((and (looking-at-p "else\\_>") (anim--level-branch level)))
          ((and (looking-at-p "{") (not (anim--rules-p open)) (not (anim--code-ends-in anim--unfinished (point))))
           (or header (anim--level-line level)))
          (header (+ header (* 2 anim-indent-offset)))
          (t (+ (anim--level-item level) (* anim-indent-offset (1+ (anim--level-branches level))))))))

(defun anim-indent-line ()
  "Indent the current line as `anim fmt' does."
  (interactive)
  (let* ((case-fold-search nil)
         (column (save-excursion (back-to-indentation) (anim--indentation))))
    (if (> (current-column) (current-indentation))
        (save-excursion (indent-line-to column))
      (indent-line-to column))))

;;;; The mode

(defvar anim-mode-syntax-table
  (let ((table (make-syntax-table)))
    (dolist (character (string-to-list "+-*/%^<>=!|&$@'~."))
      (modify-syntax-entry character "." table))
    (modify-syntax-entry ?# "<" table)
    (modify-syntax-entry ?\n ">" table)
    table)
  "Syntax table for `anim-mode'.")

;;;###autoload
(define-derived-mode anim-mode prog-mode "Anim"
  "Major mode for .anim scripts."
  (setq-local font-lock-defaults '(anim--font-lock-keywords)
              syntax-propertize-function #'anim--syntax-propertize
              parse-sexp-lookup-properties t
              comment-start "# "
              comment-start-skip "#+[ \t]*"
              comment-use-syntax t
              indent-line-function #'anim-indent-line
              indent-tabs-mode nil
              electric-indent-chars (append "})]" electric-indent-chars)
              imenu-generic-expression
              (mapcar (lambda (entry) (list (car entry) (concat (cdr entry) "[ \t]+" anim--name) 1))
                      '(("Values" . "^let") ("Parameters" . "^param")
                        ("Functions" . "^[ \t]*fn") ("Kinds" . "^[ \t]*node")))))

;;;###autoload
(add-to-list 'auto-mode-alist '("\\.anim\\'" . anim-mode))

(provide 'anim-mode)
;;; anim-mode.el ends here
