BEGIN TRANSACTION;
CREATE TABLE limits (turn TEXT, judge TEXT, most INTEGER, PRIMARY KEY (turn, judge));
CREATE TABLE pages (id TEXT PRIMARY KEY, turns TEXT, entries TEXT);
INSERT INTO "pages" VALUES('51f5f93b','["9b71dc236bd25bfa", "17299eb56df881e4", "4554dc03d90e28a2", "2fd3ff1145395cf3", "09343a87970045e1", "4014be3212b1d8e6", "2edf0aa6e2336094", "4d6bbb97c0a958a1", "38af13bd6444400a", "8dd14d349ab0328c", "4404e969f6ec15d2", "e9c89acdf62fca7f", "55bc852e6d6dca01", "726647ec55af7042", "c1cd7b60f74fc763", "a2a8acd92178761f", "38a5176e2fe6f3f7", "a71b27df7130bb3f", "b07e1f0c396ec45f", "563754025e7ca0b1", "e7d6cc4283bc1f26"]','["p-always-run-make-test-before-you-7b22", "p-always-add-the-changes-2e74", "p-dont-use-pip-here-this-repo-uses-0cf9", "p-never-put-emoji-in-commit-5a99", "p-always-write-commit-messages-b5b9", "p-always-keep-commit-messages-8483", "patterns/migrations"]');
CREATE TABLE readings (first_turn TEXT, reading TEXT);
COMMIT;
PRAGMA user_version=1609803795;
