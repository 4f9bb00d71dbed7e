package bucket

import (
	"context"
	"errors"
	"fmt"

	"gocloud.dev/gcerrors"
)

const identityFormat = "openwit.store"

type identity struct {
	StoreID string `json:"store_id"`
}

// Pair checks that the bucket belongs to the catalog with this store id, and claims it if it is
// new. used says whether that catalog has ever listed a file.
func (b *Bucket) Pair(ctx context.Context, storeID string, used bool) (err error) {
	defer func() { b.folder.paired.Store(err == nil) }()
	owner, err := getRecord[identity](ctx, b, identityPath, identityFormat)
	switch {
	case errors.Is(err, gcerrors.ErrNotFound):
		return b.claim(ctx, storeID, used)
	case err != nil || owner.StoreID == storeID:
		return err
	case used:
		return fmt.Errorf("bucket %s belongs to store %s, but the catalog to store %s: point both at the same store", b.location, owner.StoreID, storeID)
	default:
		return fmt.Errorf("bucket %s belongs to store %s, but the catalog is new and would show none of its data: "+
			"use that store's catalog, or an empty bucket", b.location, owner.StoreID)
	}
}

func (b *Bucket) claim(ctx context.Context, storeID string, used bool) error {
	if used {
		return fmt.Errorf("the catalog lists files of store %s, but bucket %s has no %s: use the bucket that holds them, or a new catalog",
			storeID, b.location, identityPath)
	}
	journalled, err := b.folder.hasFolder(journalPrefix)
	if err != nil {
		return b.describe("list", journalPrefix, err)
	}
	if journalled {
		return fmt.Errorf("bucket %s has a journal of commits but no %s, and the catalog is new and would show none of its data: "+
			"restore that object and its catalog, or use an empty bucket", b.location, identityPath)
	}
	return putRecord(ctx, b, identityPath, identityFormat, identity{storeID})
}
